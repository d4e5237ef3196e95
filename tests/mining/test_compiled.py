import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

import babe_sim
from babe_sim.cli import app, output
from babe_sim.compiled import compiled

PACKAGE = Path(babe_sim.__file__).parent


def test_kernels_run_where_no_cache_folder_can_be_made(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "babe_sim", ignore=shutil.ignore_patterns("__pycache__"))
    # Files in the folders' places stop even root, whom permissions would not.
    for folder in {path.parent for path in copy.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (blocked := tmp_path / "home").touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    program = (
        "import numpy as np, babe_sim.mining.kernel, babe_sim.models.dynamic.kalman\n"
        "from babe_sim.models.classic.kernel import find_bins\n"
        "find_bins(np.array([[2.5]]), np.array([[1.0, 2.0, 3.0]]), states := np.zeros((1, 1), int))\n"
        "print(states.item())"
    )
    environment = os.environ | places | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True)
    assert done.stdout.strip() == b"2", done.stderr.decode()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_command_shows_on_a_terminal_alone_that_it_compiles_and_not_when_it_has_the_cache(
    is_terminal, monkeypatch, tmp_path, capsys
):
    def doubled(number):
        return 2 * number

    def command():
        with output.progress("Replaying"):
            assert compiled()(doubled)(2) == 4

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(output, "_STDERR", Console(stderr=True, force_terminal=is_terminal, _environ={}))
    monkeypatch.setattr(app, "app", command)
    for is_shown in (is_terminal, False):
        app.main()
        assert ("Compiling doubled" in capsys.readouterr().err) == is_shown


def test_no_kernel_reads_a_name_from_another_file_whose_changes_its_cache_would_miss():
    kernels = {}
    sources = (path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    for source in (source for source in sources if "compiled(" in source):
        nodes = list(ast.walk(ast.parse(source)))
        ours = [each for each in nodes if isinstance(each, ast.ImportFrom) and "babe_sim" in each.module]
        imported = {name.asname or name.name for each in ours for name in each.names}
        for each in nodes:
            if isinstance(each, ast.FunctionDef) and "compiled(" in str(
                list(map(ast.unparse, each.decorator_list))
            ):
                read = {
                    name.id for line in each.body for name in ast.walk(line) if isinstance(name, ast.Name)
                }
                kernels[each.name] = read & imported
    assert kernels["flush_covariance"] == set()
    assert not any(kernels.values()), kernels


def test_no_kernel_that_fuses_products_takes_a_power():
    """numba compiles `**` once, with its first caller's flags, and the last digits would vary."""
    sources = (path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    fusing = {
        each.name: any(isinstance(node, ast.Pow) for node in ast.walk(each))
        for source in sources
        if '"contract"}' in source
        for each in ast.parse(source).body
        if isinstance(each, ast.FunctionDef)
        and "contract" in str(list(map(ast.unparse, each.decorator_list)))
    }
    assert "kalman_step" in fusing
    assert not any(fusing.values()), fusing
