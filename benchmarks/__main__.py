"""`python -m benchmarks`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import pandas as pd
from typer import Argument, BadParameter, Option, Typer

from benchmarks.accuracy import FORECASTERS, accuracy
from benchmarks.cost import beside_peers, by_size, by_workers

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.command("accuracy")
def accuracy_command(
    folder: Annotated[Path, Argument(exists=True, file_okay=False)],
    only: Annotated[str, Option(help="Forecasters, with commas between.")] = ",".join(FORECASTERS),
) -> None:
    """Score the forecasters on each CSV or Parquet file in a folder."""
    files = sorted(file for file in folder.iterdir() if file.suffix in (".csv", ".parquet"))
    if not files:
        raise BadParameter(f"{folder} holds no CSV or Parquet file.")
    forecasters = only.split(",")
    if not set(forecasters) <= set(FORECASTERS):
        raise BadParameter(f"--only chooses from {', '.join(FORECASTERS)}.")
    with TemporaryDirectory() as scratch:
        _show(accuracy(files, forecasters, Path(scratch)))


@app.command("cost")
def cost_command(
    file: Annotated[Path, Argument(exists=True, dir_okay=False)],
    scaling: Annotated[bool, Option("--scaling", help="Also vary the workers, series and days.")] = False,
) -> None:
    """Measure the reference job's CPU time and peak memory beside AutoETS and SNARIMAX."""
    with TemporaryDirectory() as scratch:
        _show(beside_peers(file, Path(scratch)))
        if scaling:
            _show(by_workers(file, Path(scratch)))
            _show(by_size(Path(scratch)))


def _show(table: pd.DataFrame) -> None:
    print(table.round(3).round({"CPU s": 1, "wall s": 1, "peak MB": 0}).to_string(na_rep="–"), end="\n\n")


if __name__ == "__main__":
    app()
