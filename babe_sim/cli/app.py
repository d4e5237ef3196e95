"""The list of commands, and the one place where bad input becomes a message."""

import sys
from io import TextIOWrapper

import typer

from babe_sim.cli.check import check
from babe_sim.cli.clusters import clusters
from babe_sim.cli.compare import compare
from babe_sim.cli.explain import explain
from babe_sim.cli.export import export
from babe_sim.cli.forecast import forecast
from babe_sim.cli.growth import growth
from babe_sim.cli.replicate import replicate
from babe_sim.cli.rules import rules
from babe_sim.cli.run import run
from babe_sim.cli.serve import serve
from babe_sim.cli.study import study
from babe_sim.cli.tree import tree
from babe_sim.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    run,
    forecast,
    explain,
    serve,
    check,
    study,
    replicate,
    compare,
    growth,
    tree,
    rules,
    clusters,
    export,
):
    app.command()(command)


@app.callback()
def about() -> None:
    """Replay a business day by day with adaptive Bayesian forecasting agents. Try: babe-sim run yaz"""


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A name that the terminal cannot show must not stop a run.
    try:
        app()
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename or 'A file'}: {error.strerror or error}. Check the path and its permissions.")


def _fail(message: str) -> None:
    print(f"babe-sim: {message}", file=sys.stderr)
    sys.exit(2)
