"""The report and the run folder of a study."""

from pathlib import Path
from typing import Any

import pandas as pd

from babe_sim.report.figures.accuracy import error_by_horizon
from babe_sim.report.figures.study import error_by_length, error_by_split, gain_by_length
from babe_sim.report.figures.theme import Figure, Lines, model_lines
from babe_sim.report.page import render
from babe_sim.report.pages import study_tables
from babe_sim.report.pages.history_panels import history_panels
from babe_sim.storage.folder import Content, scenario_record, write_folder
from babe_sim.studies.losses import on_shared_days, with_unadjusted
from babe_sim.studies.results import Study


def write_study(study: Study, folder: str | Path, csv: bool = False) -> None:
    """Write a study's run folder. With `csv`, the ledger is written as `forecasts.csv` too."""
    files: dict[str, Content] = {
        "forecasts.parquet": study.forecasts,
        "metrics.csv": study.metrics,
        "tests.csv": study.tests,
        "report.html": study_page(study),
    }
    if study.kind == "length":
        files["curve.csv"] = study.curve
    if csv:
        files["forecasts.csv"] = study.forecasts
    splits = study.splits.astype({"first_test_date": str, "last_test_date": str})
    record = {
        "command": "study",
        "study": study.kind,
        **scenario_record(study.scenario),
        "first_scored_date": splits.first_test_date.min(),
        "splits": splits.to_dict("records"),
        "skipped": study.skipped,
        "answers": study.answers,
    }
    write_folder(Path(folder), files, record)


def overview(study: Study) -> pd.DataFrame:
    """The MAE by split and model: one day ahead or, for historical models, on the days that they share."""
    return study_tables.mae_by_split(study).rename(index=study_tables.labels(study))


def study_page(study: Study) -> str:
    """The whole of `report.html`."""
    scenario, lines = study.scenario, model_lines(study.models)
    return render(
        "study.html",
        title=scenario.title,
        synthetic=scenario.is_synthetic,
        settings=scenario.settings,
        history=scenario.history,
        study=study,
        lines=lines,
        by_split=study_tables.split_table(study),
        folds=_folds(study, lines),
        lengths=_lengths(study, lines),
        by_horizon=_by_horizon(study, lines),
        panels=history_panels(study) if study.kind == "history" else [],
        details=_details(study),
        test_columns=study_tables.TEST_COLUMNS,
    )


def _folds(study: Study, lines: Lines) -> dict[str, Figure]:
    """A figure for each family of folds, both on one scale."""
    if study.kind != "folds":
        return {}
    mae, unit = study_tables.mae_by_split(study), study.scenario.settings.data.unit
    figures = {}
    for family, splits in study.splits.groupby("family"):
        names = splits.split.where(~splits.trained_on_later_days, splits.split + " †")
        rows = mae.loc[splits.split].set_axis(names).dropna(axis=1, how="all")
        figures[str(family)] = error_by_split(rows, lines, unit, top=mae.max().max())
    return figures


def _lengths(study: Study, lines: Lines) -> dict[str, tuple[Figure, Figure | None]]:
    """For each form, the figures of the error and of the adjustment's gain."""
    unit = study.scenario.settings.data.unit
    return {
        str(form): (
            error_by_length(rows, lines, unit),
            gain_by_length(rows, lines) if rows.gain.count() else None,
        )
        for form, rows in study.curve.groupby("family")
    }


def _by_horizon(study: Study, lines: Lines) -> Figure | None:
    forward = study.splits.split[~study.splits.trained_on_later_days]
    days = on_shared_days(study.losses[study.losses.split.isin(forward)])
    if study.kind not in ("history", "holdout") or days.horizon.nunique() < 2:
        return None
    mae = study_tables.pooled_mae(days, "horizon")[with_unadjusted(study.models)]
    rows = mae.melt(value_name="mae", ignore_index=False).reset_index()
    # A historical model meets each of the shared days at another horizon.
    span = (days.date.max() - days.date.min()).days + 1 if study.kind == "history" else 1
    return error_by_horizon(rows, lines, study.scenario.settings.data.unit, span)


def _details(study: Study) -> list[dict[str, Any]]:
    labels = study_tables.labels(study)
    # The page opens on the first of these, which should not be one that saw later days.
    splits = study.splits.sort_values("trained_on_later_days", kind="stable")
    return [
        {
            "split": each,
            "label": labels[each["split"]],
            "models": None if study.kind == "history" else study_tables.model_table(study, each["split"]),
            "tests": study_tables.significance_tables(study, each["split"]),
        }
        for each in splits.to_dict("records")
    ]
