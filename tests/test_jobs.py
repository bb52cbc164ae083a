import os
import signal
from functools import partial

import pytest

from hoirefine import jobs
from hoirefine.errors import ClipError, WorkspaceError

# Workers cannot import a test module, so the jobs are defined inside the tests, and travel by value.


@pytest.mark.parametrize("run", [jobs.run_here, partial(jobs.run, workers=2)], ids=["here", "workers"])
def test_a_failing_job_costs_only_itself(run):
    def refuse():
        raise ClipError("too soft", "soft object", (1, 2))

    outcomes = dict(run([lambda: 1 / 0, refuse, lambda: "done"]))
    assert outcomes[0].cause == "crashed" and "ZeroDivisionError" in outcomes[0].message
    assert outcomes[1] == jobs.Failure("soft object", "too soft", (1, 2))
    assert outcomes[2] == "done"


def test_a_job_whose_worker_dies_is_tried_once_more(tmp_path):
    def die_once():
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return "second try"

    outcomes = dict(jobs.run([lambda: os._exit(1), die_once, lambda: "done"], 2))
    assert outcomes[0].cause == "crashed"
    assert (outcomes[1], outcomes[2]) == ("second try", "done")


def test_a_fault_of_the_workspace_stops_the_batch():
    def full():
        raise WorkspaceError("No space left")

    with pytest.raises(WorkspaceError):
        list(jobs.run([full], 1))


def test_workers_keep_blas_to_one_thread(monkeypatch):
    def threads():
        import numpy  # noqa: F401
        from threadpoolctl import threadpool_info

        return {library["num_threads"] for library in threadpool_info()}

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    assert list(jobs.run([threads], 1)) == [(0, {1})]


def test_a_worker_is_deaf_to_ctrl_c_from_its_first_moment():
    held = partial(signal.pthread_sigmask, signal.SIG_BLOCK, [])
    assert [mask for _, mask in jobs.run([held], 1)] == [{signal.SIGINT}]
    assert held() == set()
