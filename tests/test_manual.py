"""The manual's examples run as written, in a folder that holds a small `sales.csv`."""

import re
import shlex
from pathlib import Path

import pytest

from babe_sim import Scenario
from babe_sim.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop(days=140).to_csv("sales.csv", index=False)
    text, names = page.read_text(encoding="utf-8"), {}
    for language, example in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(example, names)
        elif language == "toml":
            Path("example.toml").write_text(example)
            assert Scenario.load("example.toml").history.series
        elif language == "sh":
            for arguments in re.findall(r"^babe-sim (.*)", example, re.MULTILINE):
                assert not app(shlex.split(arguments, comments=True), standalone_mode=False)
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (file or page.name)
        assert target.exists()
        if heading:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
