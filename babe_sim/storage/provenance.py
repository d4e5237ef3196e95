"""What a run's record keeps so that the run can be repeated: its files, its last day and its libraries."""

from functools import cache
from hashlib import sha256
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

from babe_sim.data.tables.sources import file_hash
from babe_sim.models.registry import model
from babe_sim.scenario.scenario import Scenario
from babe_sim.scenario.settings import DataSettings
from babe_sim.scenario.template import relative_path

LIBRARIES = ("numba", "numpy", "pandas", "pgmpy", "scipy")
"""Those that the built-in models compute with."""

_version = cache(version)


def provenance(scenario: Scenario, folder: Path, elapsed: int) -> dict[str, Any]:
    """The keys of `run.json` for a run that is written to that folder after that many days."""
    history = scenario.history
    paths = {name: scenario.folder / Path(name).expanduser() for name in input_names(scenario.settings.data)}
    return {
        "until": str(history.dates[min(elapsed, len(history.dates)) - 1]),
        "input_folder": _shareable(scenario.folder, folder),
        "input_files": {name: file_hash(path) for name, path in paths.items() if path.is_file()},
        "package_code": package_code(),
        "libraries": library_versions(scenario),
    }


def input_names(data: DataSettings) -> list[str]:
    """The data file and the driver files, as the settings spell them."""
    return [data.file, *data.driver_files] if data.file else list(data.driver_files)


@cache
def package_code() -> str:
    """A SHA-256 of this package's source, which can change while its version stays."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return sha256("".join(path.read_text(encoding="utf-8") for path in sources).encode()).hexdigest()


def library_versions(scenario: Scenario) -> dict[str, str]:
    names = {*LIBRARIES, *["holidays"] * bool(scenario.settings.data.country)}
    for entry in map(model, scenario.settings.models):
        if module := (entry.network or entry).requires:
            names.update(packages_distributions().get(module, ()))
    return {name: _version(name) for name in sorted(names)}


def _shareable(inputs: Path, folder: Path) -> str | None:
    """The way from a run folder to its inputs, unless it would spell out where the user's work is kept."""
    here = Path.cwd().resolve()
    is_inside = inputs.resolve().is_relative_to(here) and here not in Path.home().resolve().parents
    way = relative_path(inputs.resolve(), folder)
    return way if (is_inside and folder.resolve().is_relative_to(here)) or not way.strip("./") else None
