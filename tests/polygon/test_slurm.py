"""Runs through dask-jobqueue on a real Slurm, which each test brings up in a network of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import write
from users_code import bits, scores

import polygon

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not shutil.which("slurmctld") or os.geteuid() != 0, reason="needs Slurm, and root"
    ),
]

SUPPORT = Path(__file__).parents[1] / "support"
REQUEST = {"units": "model-b", "methods": "slowed", "replicates": 100}
# Each fit is short, so the tasks in flight alone would never make Dask ask for a second job.
SLOWED = """
    import os
    import time
    from pathlib import Path

    import polygon

    HERE = Path(__file__).parent

    @polygon.register("slowed", kind="classification")
    def slowed(X, y):
        if (HERE / "slow").exists():
            (HERE / f"{os.environ['SLURM_JOB_ID']}.job").touch()
            time.sleep(0.4)
        cut = X[:, 0].mean()
        return lambda Z: Z[:, 0] > cut
"""


def on_slurm(scenario):
    polygon.load(write("slowed.py", SLOWED))
    words = SUPPORT / "slurm-up.sh", "timeout", "400", sys.executable, SUPPORT / "slurm_runs.py"
    done = subprocess.run([*words, scenario], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def is_as_clean():
    clean = polygon.run(**REQUEST, store="clean")
    return (scores(polygon.leaderboard()), bits()) == (scores(clean), bits("clean"))


def test_adapt_grows_to_the_work_and_outlasts_a_cancelled_job_and_walltimes():
    assert json.loads(on_slurm("adapting").stdout) == ["TIMEOUT", "TIMEOUT", "CANCELLED"]
    assert is_as_clean()


def test_the_end_of_the_last_job_is_told_and_the_next_run_resumes():
    done = on_slurm("fixed")
    assert "The last worker has left the cluster" in done.stderr
    assert "last job has ended" in done.stdout
    assert polygon.status()[0]["state"] == "stopped"
    assert polygon.leaderboard()[0]["status"] == "incomplete"

    os.remove("slow")
    polygon.run(**REQUEST)
    assert is_as_clean()
