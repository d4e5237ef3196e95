"""`python -m benchmarks`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import pandas as pd
from typer import Argument, BadParameter, Option, Typer

from babe_sim.errors import InputError
from babe_sim.models.own import models_named
from benchmarks.accuracy import DIRECT, FORECASTERS, accuracy
from benchmarks.cost import ReferenceJob, by_size, checkpoint_sizes, on_dask
from benchmarks.ordering import relative_costs
from benchmarks.product import warm_up
from benchmarks.totals import total_scores

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.command("accuracy")
def accuracy_command(
    folder: Annotated[Path, Argument(exists=True, file_okay=False)],
    only: Annotated[str, Option(help="babe-sim's models or SNARIMAX, with commas between.")] = ",".join(
        FORECASTERS
    ),
    weekly: Annotated[bool, Option("--weekly", help="Forecast only from the 52 weekly origins.")] = False,
    keep: Annotated[Path | None, Option(file_okay=False, help="A folder to keep the runs in.")] = None,
) -> None:
    """Score the forecasters on each CSV or Parquet file in a folder."""
    files = sorted(file for file in folder.iterdir() if file.suffix in (".csv", ".parquet"))
    if not files:
        raise BadParameter(f"{folder} holds no CSV or Parquet file.")
    forecasters: list[str] = []
    try:
        for name in only.split(","):
            forecasters += [DIRECT] if name.upper() == DIRECT else models_named([name], {})
    except InputError as error:
        raise BadParameter(str(error), param_hint="--only") from None
    with TemporaryDirectory() as scratch:
        _show(accuracy(files, forecasters, keep or Path(scratch), weekly))


@app.command("cost")
def cost_command(
    file: Annotated[Path | None, Argument(exists=True, dir_okay=False)] = None,
    checkpoint: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="Another file whose checkpoint to measure.")
    ] = None,
    rounds: Annotated[int, Option(min=1, help="Of the runs with one worker and with two.")] = 1,
    scaling: Annotated[bool, Option("--scaling", help="Vary the synthetic series and days.")] = False,
    large: Annotated[
        int | None, Option(metavar="N", min=1, help="Run N synthetic series on two local Dask workers.")
    ] = None,
) -> None:
    """Measure the reference job on FILE beside AutoETS, SNARIMAX, a forecast, two workers and a morning."""
    if not (file or checkpoint or scaling or large):
        raise BadParameter("Give a FILE, --checkpoint, --scaling or --large.")
    with TemporaryDirectory() as folder:
        warm_up(scratch := Path(folder))
        jobs = [ReferenceJob(each, scratch) for each in (file, checkpoint) if each]
        if jobs:
            _show(checkpoint_sizes(jobs))
        if file:
            _show(jobs[0].beside_peers())
            _show(jobs[0].beside_forecast())
            _show(jobs[0].by_workers(rounds))
            _show(jobs[0].mornings())
        if scaling:
            _show(by_size(scratch))
        for table in on_dask(large, scratch) if large else ():
            _show(table)


@app.command("ordering")
def ordering_command(
    files: Annotated[list[Path], Argument(exists=True, dir_okay=False)], model: str = "dynamic"
) -> None:
    """Stock a shelf from a model's forecasts, and compare its cost with that of knowing the demand."""
    _show(relative_costs(files, model))


@app.command("totals")
def totals_command(
    files: Annotated[list[Path], Argument(exists=True, dir_okay=False)],
    periods: Annotated[
        int | None, Option(min=1, help="In a total. By default, a week or one period.")
    ] = None,
    model: str = "dynamic",
) -> None:
    """Score the 80% ranges of totals, beside independent errors and added quantiles."""
    _show(total_scores(files, periods, model))


def _show(table: pd.DataFrame) -> None:
    decimals = {name: 1 for name in table if str(name).endswith((" s", " a series"))} | {"peak MB": 0}
    print(table.round(3).round(decimals).to_string(na_rep="–"), end="\n\n", flush=True)


if __name__ == "__main__":
    app()
