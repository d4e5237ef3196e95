"""What commands print: progress, tables and sentences. Users' text is never read as markup."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table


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
    for position, heading in enumerate(columns):
        table.add_column(
            heading.replace("-", "-\n") if len(columns) > 5 else heading,
            justify="right" if position else "left",
            no_wrap=not position,
        )
    for row in zip(*columns.values(), strict=True):
        table.add_row(*row)
    Console(markup=False, emoji=False).print("", table, "")


def say(*lines: str) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    for line in lines:
        console.print(line, soft_wrap=not console.is_terminal)
