"""What a command costs as a whole process, on one thread. Needs Linux or macOS."""

import json
import os
import resource
import subprocess
import sys
import time
from typing import NamedTuple

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_mb: float


def measure(*command: object) -> Cost:
    # A child's peak memory starts from its parent's, so a small process in between starts the command.
    launch = [sys.executable, "-m", "benchmarks.measure", *map(str, command)]
    done = subprocess.run(launch, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, check=True)
    return Cost(*json.loads(done.stdout))


def _run(command: list[str]) -> Cost:
    began = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_bytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(used.ru_utime + used.ru_stime, time.perf_counter() - began, peak_bytes / 1e6)


if __name__ == "__main__":
    print(json.dumps(_run(sys.argv[1:])))
