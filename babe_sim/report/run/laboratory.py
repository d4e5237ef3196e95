"""What a replay's report says about its interventions and about hindsight."""

from typing import Any

import pandas as pd

from babe_sim.environment.knowledge import WEATHER_DAYS, Knowledge
from babe_sim.report.columns import Column, amount, signed
from babe_sim.simulation.results import Results
from babe_sim.studies.hindsight import flattery, weather_flattery
from babe_sim.studies.recovery import recovery


def laboratory(results: Results) -> dict[str, Any]:
    """What `laboratory.html` is filled with."""
    settings = results.scenario.settings
    unit = settings.data.unit
    return {
        "recoveries": _recoveries(results) if settings.interventions else None,
        "recovery_columns": {
            "model": Column("Model"),
            "excess_error": Column("Excess error", signed, unit),
            "answer": Column("Days to recover", str),
        },
        "limits": _limits(settings.knowledge),
        "weather": ", ".join(results.weather),
        "weather_days": WEATHER_DAYS,
        "weather_flattery": weather_flattery(results),
        "weather_columns": _flattery_columns(unit, hindsight_mae="MAE with the weather", mae="MAE without"),
        "flattery": flattery(results),
        "flattery_columns": _flattery_columns(unit, mae="MAE as known", hindsight_mae="MAE with hindsight"),
    }


def _flattery_columns(unit: str, **headings: str) -> dict[str, Column]:
    maes = {name: Column(heading, amount, unit) for name, heading in headings.items()}
    return {
        "model": Column("Model"),
        **maes,
        "flattery": Column("Flattered by", _share, "share of the error"),
    }


def _recoveries(results: Results) -> list[pd.DataFrame]:
    """A table for each change, with a model's days or other outcome as its `answer`."""
    table = recovery(results)
    table["answer"] = [
        f"{days:.0f} day{'' if days == 1 else 's'}" if outcome == "recovered" else outcome
        for outcome, days in zip(table.outcome, table.days, strict=True)
    ]
    return [rows for _, rows in table.groupby("change")]


def _limits(knowledge: Knowledge) -> str:
    late, sentences = knowledge.late_days, []
    if late:
        sentences.append(f"Sales were reported {late} day{'' if late == 1 else 's'} late.")
    if knowledge.afterwards:
        sentences.append(f"Known only afterwards: {', '.join(knowledge.afterwards)}.")
    sentences += [f"Ahead of time, {by} stood in for {name}." for name, by in knowledge.forecasts.items()]
    return " ".join(sentences)


def _share(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:z.1%}".replace("-", "−")
