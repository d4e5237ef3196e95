"""The folder that a command writes, claimed before the work begins."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from babe_sim.cli.terminal import say
from babe_sim.errors import InputError

if TYPE_CHECKING:
    from babe_sim.scenario.scenario import Scenario
    from babe_sim.storage.checkpoint import Checkpoint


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
    with claimed(out, inputs, say) if out else new_folder(name) as claim:
        claim.refuse_to_overwrite_inputs(tables)
        yield claim.folder


def _paths(source: "Scenario | Checkpoint | Path") -> list[Path]:
    from babe_sim.storage.checkpoint import Checkpoint
    from babe_sim.storage.folder import scenario_inputs

    if isinstance(source, Path):
        return [source.expanduser()]
    return [source.folder] if isinstance(source, Checkpoint) else scenario_inputs(source)
