"""A command's claim on the folder that it will write, made before the work."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from warnings import warn

from babe_sim.errors import InputError
from babe_sim.scenario.scenario import Scenario
from babe_sim.storage.swap import LOCK, RECORD, STAGE, FolderBusy, leftovers, locked


@dataclass(frozen=True)
class Claim:
    """A locked folder, with the files that must come to no harm."""

    folder: Path
    inputs: tuple[Path, ...]
    tell: Callable[[str], object]
    """Is given a sentence about each file that is moved aside."""

    @property
    def stage(self) -> Path:
        """Where new files wait for the swap."""
        return self.folder / STAGE / "new"

    def is_input(self, name: str) -> bool:
        return any(same_file(self.folder / name, path) for path in self.inputs)

    def refuse_to_overwrite_inputs(self, names: Iterable[str]) -> None:
        for name in filter(self.is_input, (*names, "report.html", RECORD)):
            raise InputError(
                f"{self.folder / name} is an input, and would be overwritten. Choose another --out."
            )


_held: ContextVar[Claim | None] = ContextVar("claim", default=None)


@contextmanager
def claimed(
    folder: Path, inputs: Iterable[Path] = (), tell: Callable[[str], object] = warn
) -> Iterator[Claim]:
    """Make and lock a folder. A claim within another on the same folder only adds its inputs.

    The folders made for it are removed again if they stay empty.
    """
    with ExitStack() as stack:
        if (outer := _held.get()) and outer.folder == folder:
            claim = replace(outer, inputs=(*outer.inputs, *inputs))
        else:
            made = [each for each in (folder, *folder.parents) if not each.exists()]
            folder.mkdir(parents=True, exist_ok=True)
            stack.callback(remove_if_empty, made)
            stack.enter_context(locked(folder))
            claim = Claim(folder, tuple(inputs), tell)
            claim.stage.mkdir(parents=True)
        stack.callback(_held.reset, _held.set(claim))
        yield claim


@contextmanager
def new_folder(name: str) -> Iterator[Claim]:
    """Claim the first of `results/name`, `results/name-2`, … that no other command has used or claimed."""
    for number in count(1):
        folder = Path("results", name if number == 1 else f"{name}-{number}")
        # One with leftovers is claimed too, since nothing else would ever clear them away.
        if folder.exists() and not leftovers(folder):
            continue
        with ExitStack() as stack:
            try:
                claim = stack.enter_context(claimed(folder))
            except FolderBusy:
                continue
            if {path.name for path in folder.iterdir()} <= {LOCK, STAGE}:
                yield claim
                return


def scenario_inputs(scenario: Scenario) -> list[Path]:
    """Its data file and driver files."""
    data = scenario.settings.data
    drivers = [scenario.folder / Path(file).expanduser() for file in data.driver_files]
    return [scenario.folder / data.file, *drivers] if data.file else drivers


def same_file(first: Path, second: Path) -> bool:
    """Whether both exist and are one, however they are spelt or linked."""
    return first.exists() and second.exists() and first.samefile(second)


def remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
