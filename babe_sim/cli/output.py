"""What a command puts out: a folder, claimed before the work begins, and progress, tables and sentences.

Users' text is never read as markup or commands.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.live import Live
from rich.progress import Progress
from rich.spinner import Spinner
from rich.table import Table

from babe_sim.errors import InputError

if TYPE_CHECKING:
    from babe_sim.scenario.scenario import Scenario
    from babe_sim.storage.checkpoint import Checkpoint

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""All that a terminal obeys but tabs and new lines, with the marks that reverse the direction of text."""

_STDERR = Console(stderr=True)
"""Bars and spinners share it, or they would write over each other."""


@contextmanager
def output_folder(
    out: Path | None, name: str, tables: Iterable[str], *sources: "Scenario | Checkpoint | Path | None"
) -> Iterator[Path]:
    """Lock `out`, or else a new folder called after `name`.

    It is refused if it is a run among the `sources`, or if one of the `tables` would overwrite a source.
    """
    from babe_sim.storage.folder import claimed, new_folder, same_file

    inputs = [path for source in sources if source for path in _paths(source)]
    runs = [path for path in inputs if path.is_dir()]
    if out and any(same_file(out, run) for run in runs):
        which = "the run" if len(runs) == 1 else "one of the two runs"
        raise InputError(f"{out} is {which} being read, whose record would be lost. Choose another --out.")
    with claimed(out, inputs, say) if out else new_folder(name, say) as claim:
        claim.refuse_to_overwrite_inputs(tables)
        yield claim.folder


def _paths(source: "Scenario | Checkpoint | Path") -> list[Path]:
    from babe_sim.storage.checkpoint import Checkpoint
    from babe_sim.storage.folder import scenario_inputs

    if isinstance(source, Path):
        return [source.expanduser()]
    return [source.folder] if isinstance(source, Checkpoint) else scenario_inputs(source)


def printable(text: str) -> str:
    r"""Text with its control characters spelt out.

    >>> print(printable("crème\x1b[2J"))
    crème\x1b[2J
    """
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], None]]:
    """Shows a bar on a terminal, and yields the function that is told the share of the work done."""
    with Progress(console=_STDERR, transient=True, disable=not _STDERR.is_terminal) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)


@contextmanager
def compiling(kernel: str) -> Iterator[None]:
    """Shows a spinner on a terminal, below any bar."""
    spinner = Spinner("line", f"Compiling {kernel}, for this and later runs")
    with Live(spinner, console=_STDERR, transient=True) if _STDERR.is_terminal else nullcontext() as live:
        if live:
            live.refresh()  # Below a bar, it would wait for that to be drawn again.
        yield


def print_table(columns: Mapping[str, Iterable[str]]) -> None:
    """The first column holds names, and the rest figures."""
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False)
    for position, heading in enumerate(map(printable, columns)):
        table.add_column(
            heading.replace("-", "-\n") if len(columns) > 5 else heading,
            justify="right" if position else "left",
            no_wrap=not position,
        )
    for row in zip(*columns.values(), strict=True):
        table.add_row(*map(printable, row))
    Console(markup=False, emoji=False).print("", table, "")


def say(*lines: str) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    for line in lines:
        console.print(printable(line), soft_wrap=not console.is_terminal)
