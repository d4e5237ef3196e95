"""The report and the folder of two runs' comparison."""

from pathlib import Path

import pandas as pd

from babe_sim.errors import InputError
from babe_sim.models.registry import unadjusted
from babe_sim.report.columns import Column, metric_columns
from babe_sim.report.figures.theme import model_lines
from babe_sim.report.page import render
from babe_sim.report.pages.significance import TEST_COLUMNS, significance_tables
from babe_sim.storage.folder import Content, write_folder
from babe_sim.studies.two_runs import Comparison


def write_comparison(found: Comparison, folder: str | Path) -> None:
    """Write a comparison's folder, which may not be that of either run."""
    folder = Path(folder)
    if folder.exists() and any(folder.samefile(run.folder) for run in (found.a, found.b)):
        raise InputError(f"{folder} is one of the two runs, which would be lost. Choose another --out.")
    files: dict[str, Content] = {
        "metrics.csv": found.metrics,
        "tests.csv": found.tests,
        "report.html": compare_page(found),
    }
    record = {
        "command": "compare",
        "runs": {"A": str(found.a.folder), "B": str(found.b.folder)},
        "differences": found.settings.to_dict("records"),
        "verdict": found.verdict,
        "notes": found.notes,
    }
    write_folder(folder, files, record)


def nearest_metrics(found: Comparison) -> pd.DataFrame:
    return found.metrics[found.metrics.horizon == found.metrics.horizon.min()]


def compare_page(found: Comparison) -> str:
    """The whole of `report.html`."""
    runs, accuracy = (found.a, found.b), nearest_metrics(found)
    unit = " or ".join(dict.fromkeys(str(run.settings.get("data.unit", "units")) for run in runs))
    columns = {name: column for name, column in metric_columns(unit).items() if name in accuracy}
    names = accuracy.model.unique()
    tests = found.tests.assign(model_a=found.tests.model_a + " in A", model_b=found.tests.model_b + " in B")
    corrected = "Long-run DM, after Holm’s correction for the rows of its table. Below 0.05 is clear."
    return render(
        "compare.html",
        title=" against ".join(run.folder.resolve().name for run in runs),
        synthetic=any(run.record.get("synthetic") for run in runs),
        found=found,
        setting_columns={"setting": Column("Setting"), "a": Column("A"), "b": Column("B")},
        accuracy=accuracy,
        columns={"model": Column("Model"), "run": Column("Run"), **columns},
        lines=model_lines(name for name in names if name not in map(unadjusted, names)),
        tests=significance_tables(tests),
        test_columns=TEST_COLUMNS | {"p_holm": TEST_COLUMNS["p_holm"]._replace(meaning=corrected)},
    )
