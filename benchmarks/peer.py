"""A peer's job in a process of its own, so that no other's libraries count towards its memory."""

import pickle
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.measure import Cost, measure
from benchmarks.task import Task, read_table

PEERS = {"AutoETS": "ets", "SNARIMAX": "snarimax"}


def run(peer: str, job: str, file: Path, folder: Path) -> tuple[Any, float, Cost]:
    """Call the peer's function `job` on a task: its result, its own CPU-seconds, and the process's cost."""
    answer = folder / "answer.pickle"
    cost = measure(sys.executable, "-m", "benchmarks.peer", peer, job, file, answer)
    result, seconds = pickle.loads(answer.read_bytes())
    return result, seconds, cost


def _answer(peer: str, job: str, file: str, answer: str) -> None:
    function = getattr(import_module(f"benchmarks.peers.{PEERS[peer]}"), job)
    task = Task.of(read_table(Path(file)))
    began = time.process_time()
    result = function(task)
    Path(answer).write_bytes(pickle.dumps((result, time.process_time() - began)))


if __name__ == "__main__":
    _answer(*sys.argv[1:])
