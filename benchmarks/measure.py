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
    silent_seconds: float
    """Until its first line of output."""
    ended: float
    """As a time stamp."""


def measure(*command: object) -> Cost:
    # A child's peak memory starts from its parent's, so a small process in between starts the command.
    launch = [sys.executable, "-m", "benchmarks.measure", *map(str, command)]
    done = subprocess.run(launch, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, check=True)
    return Cost(*json.loads(done.stdout))


def usage(who: int = resource.RUSAGE_SELF) -> tuple[float, float]:
    """CPU-seconds so far, and the peak memory in MB."""
    used = resource.getrusage(who)
    return used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def _run(command: list[str]) -> Cost:
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        silent = time.perf_counter() - began
        process.stdout.read()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    cpu, peak = usage(resource.RUSAGE_CHILDREN)
    return Cost(cpu, time.perf_counter() - began, peak, silent, time.time())


if __name__ == "__main__":
    print(json.dumps(_run(sys.argv[1:])))
