import subprocess
import sys

PARENT = """
import time
from babe_sim.execution.workers import run_jobs

results = run_jobs(time.sleep, [(0,), (60,), (60,)], 2)
print(next(results), flush=True)
time.sleep(60)
"""


def test_workers_end_when_their_parent_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"None"
        parent.kill()
        # The workers share this pipe, so it ends only when they all have.
        assert parent.communicate(timeout=30)[0] == b""
