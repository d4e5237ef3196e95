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


SCRIPT = """
from babe_sim.execution.workers import run_jobs, workers_waking

class Doubler:
    def __call__(self, number):
        return 2 * number

with workers_waking(2):
    print(*run_jobs(Doubler(), [(1,), (2,), (3,), (4,)], 2))
"""


def test_a_class_in_a_script_without_a_main_guard_reaches_woken_workers(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("2 4 6 8\n", "")
