import pytest

from hoirefine import jobs


@pytest.fixture(autouse=True)
def without_workers(monkeypatch):
    """It saves their start, and lets a test reach into the jobs."""
    monkeypatch.setattr(jobs, "run", lambda calls, _: jobs.run_here(calls))
