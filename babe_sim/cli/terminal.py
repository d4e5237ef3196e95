"""What commands print: progress, tables and sentences. Users' text is never read as markup or commands."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""All that a terminal obeys but tabs and new lines, with the marks that reverse the direction of text."""


def printable(text: str) -> str:
    r"""Text with its control characters spelt out.

    >>> print(printable("crème\x1b[2J"))
    crème\x1b[2J
    """
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], None]]:
    """Shows a bar on a terminal, and yields the function that is told the share of the work done."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)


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
