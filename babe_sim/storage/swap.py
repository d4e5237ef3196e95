"""A folder's lock, and the swap that changes all of its files or none.

A swap lists its moves in a journal before it makes them, and removing the journal commits it. Whoever finds
a journal undoes its moves: the writer on its way out, or after a kill, the next to read or write the folder.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from os.path import lexists
from pathlib import Path
from shutil import rmtree

from filelock import FileLock, Timeout

from babe_sim.errors import InputError

RECORD = "run.json"
LOCK = ".babe-sim.lock"
STAGE = ".writing-now"
"""Holds what is not yet, or no longer, in the folder. A temporary folder would make its files private."""
JOURNAL = f"{STAGE}/moves.json"

SWAP_SECONDS = 5.0
"""How long a reader waits for another command's swap to end."""


class FolderBusy(InputError):
    """Another command holds the folder's lock."""


class SwapFailed(InputError):
    """The new files are complete, and could not take the place of the old."""


@contextmanager
def locked(folder: Path, patience: float = 0) -> Iterator[None]:
    """Hold a folder's lock, which dies with the process. Unfinished work is undone before and after."""
    try:
        held = FileLock(folder / LOCK).acquire(timeout=patience)
    except Timeout:
        raise FolderBusy(
            f"Another babe-sim command is writing to {folder}. Wait until it ends, or choose another folder."
        ) from None
    with held:
        try:
            _restore(folder)
            try:
                yield
            finally:
                _restore(folder)
        finally:
            # This is safe only while the lock is held. Windows refuses, and there filelock removes it.
            with suppress(OSError):
                (folder / LOCK).unlink()


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Ensure that whatever is read inside is from one whole run, without keeping writers out."""
    recover(folder)
    before = _stamp(folder)
    yield
    if _stamp(folder) != before:
        raise FolderBusy(f"Another command replaced {folder} while it was being read. Try again.")


def recover(folder: Path) -> None:
    """Wait for a swap that is under way, or undo one whose process was killed."""
    if (folder / JOURNAL).exists():
        with locked(folder, SWAP_SECONDS):
            pass


def swap(folder: Path, moves: Sequence[tuple[Path, Path]]) -> None:
    """Move each file to a free path, both inside a `locked` folder. After a failure, unlocking undoes it."""
    listed = [
        (source.relative_to(folder).as_posix(), target.relative_to(folder).as_posix(), _modified(source))
        for source, target in moves
    ]
    draft = (folder / JOURNAL).with_suffix(".draft")
    draft.write_text(json.dumps(listed), encoding="utf-8")
    draft.replace(folder / JOURNAL)
    for source, target in moves:
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
    (folder / JOURNAL).unlink()


def spare_path(path: Path, mark: str = "kept") -> Path:
    """The first free name of `forecast.kept.csv`, `forecast.kept-2.csv`, …"""
    stems = (f"{path.stem}.{mark}" + (f"-{number}" if number > 1 else "") for number in count(1))
    return next(spare for spare in map(path.with_stem, stems) if not lexists(spare))


def leftovers(folder: Path) -> list[Path]:
    """The folders of unfinished files, with those of earlier releases."""
    return [path for path in folder.glob(".writing-*") if path.is_dir()]


def _restore(folder: Path) -> None:
    if (folder / JOURNAL).exists():
        for source, target, modified in reversed(_journal(folder)):
            if lexists(target) and not lexists(source):
                # After a kill, the user may have edited a new file that had already arrived.
                edited = target.parent == folder and _modified(target) != modified
                if edited and source.is_relative_to(folder / STAGE):
                    target.replace(spare_path(target))
                else:
                    source.parent.mkdir(parents=True, exist_ok=True)
                    target.replace(source)
        (folder / JOURNAL).unlink()
    for path in leftovers(folder):
        rmtree(path, ignore_errors=True)


def _journal(folder: Path) -> list[tuple[Path, Path, int]]:
    """People pass folders around, so a journal may name nothing outside its own."""
    with suppress(ValueError, TypeError):
        listed = json.loads((folder / JOURNAL).read_bytes())
        moves = [(folder / source, folder / target, modified) for source, target, modified in listed]
        if all(path.parent.resolve().is_relative_to(folder.resolve()) for move in moves for path in move[:2]):
            return moves
    raise InputError(f"{folder / JOURNAL} is damaged, so {folder} cannot be restored. Use another folder.")


def _modified(path: Path) -> int:
    return path.lstat().st_mtime_ns


def _stamp(folder: Path) -> int | None:
    """Every swap begins by taking the record out, and ends by putting a new one in."""
    return _modified(folder / RECORD) if lexists(folder / RECORD) else None
