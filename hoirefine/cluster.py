"""Run independent jobs on a Ray cluster whose nodes share the workspace. Ray is imported on connecting."""

import logging
import os
import re
import socket
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from hoirefine import jobs, nodes
from hoirefine.errors import ClusterError, ConfigError

RETRIES = 3  # more than on one machine: a retry may land on a node whose death is not yet known
CONNECT_SECONDS, RECOUNT_SECONDS = 5, 1.0
LOST = f"Its worker or its node died {RETRIES + 1} times, perhaps for lack of memory. Try fewer --jobs."
# By default Ray retries without end a job that it kills for memory, and under `uv run` uploads the current folder.
SETTINGS = {"RAY_task_oom_retries": str(RETRIES), "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}


class Cluster:
    """Uses at most `cores`. Each node must see `workspace`, and the files in `inputs`, at the same paths."""

    def __init__(self, address: str, cores: int | None, workspace: Path, inputs: Sequence[Path] = ()) -> None:
        self._ray, self._cores = _connect(address), cores
        self._workspace, self._inputs = workspace, inputs

    def has_gpus(self) -> bool:
        return bool(self._ray.cluster_resources().get("GPU"))

    def slots(self, cpus: int, gpus: int) -> int:
        """How many such jobs the living nodes hold at once. Ray would wait for ever for one that fits nowhere."""
        sizes = [(n["Resources"].get("CPU", 0), n["Resources"].get("GPU", 0)) for n in self._ray.nodes() if n["Alive"]]
        slots = int(sum(min(cpu // cpus, gpu // gpus) if gpus else cpu // cpus for cpu, gpu in sizes))
        if not slots:
            have = "; ".join(f"{cpu:g} CPU and {gpu:g} GPU" for cpu, gpu in sorted(set(sizes)))
            raise ClusterError(f"A job needs {cpus} CPU and {gpus} GPU on one node. The cluster's nodes have: {have}.")
        return min(slots, max(1, self._cores // cpus)) if self._cores else slots

    def run(
        self, title: str, work: Sequence[Callable[[], jobs.Result]], cpus: int, gpus: int
    ) -> Generator[tuple[int, jobs.Result | jobs.Failure]]:
        """Like `jobs.run`. Nodes may join and leave meanwhile."""
        ray, waiting, left, recount = self._ray, enumerate(work), len(work), 0.0
        running: dict[Future[Any], tuple[int, Any]] = {}
        options = {"name": title, "num_cpus": cpus, "num_gpus": gpus, "max_retries": RETRIES}
        # A new file tells the shared workspace from a node's own folder of the same name.
        with NamedTemporaryFile(dir=self._workspace, prefix=".cluster-") as token:
            needs = {f"the workspace {self._workspace}": token.name} | {f"the input {p}": str(p) for p in self._inputs}
            remote = ray.remote(**options, runtime_env={"env_vars": jobs.ONE_THREAD})(nodes.checked_runner(needs))
            try:
                while left:
                    if time.monotonic() > recount:
                        slots, recount = self.slots(cpus, gpus), time.monotonic() + RECOUNT_SECONDS
                    for index, job in islice(waiting, max(0, slots - len(running))):
                        task = remote.remote(ray.cloudpickle.dumps(partial(jobs.attempt, job)))
                        running[task.future()] = index, task  # `ray.wait` would garble Ctrl-C
                    for ended in wait(running, RECOUNT_SECONDS, FIRST_COMPLETED).done:
                        left -= 1
                        yield running.pop(ended)[0], self._outcome(ended)
            finally:
                for _, unfinished in running.values():
                    ray.cancel(unfinished, force=True)

    def _outcome(self, ended: Future[Any]) -> Any:
        errors = self._ray.exceptions
        try:
            complaint, outcome = ended.result()
        except errors.RayTaskError as error:
            raise error.cause from None
        except (errors.WorkerCrashedError, errors.NodeDiedError, errors.ObjectLostError, errors.OutOfMemoryError):
            return jobs.Failure(jobs.CRASHED, LOST)
        except errors.RayError as error:
            raise ClusterError(f"Ray could not run a job: {error}") from error
        if complaint:
            raise ClusterError(complaint)
        return outcome


def _connect(address: str) -> Any:
    """A process that is already connected stays so. Ray itself would retry a wrong address for minutes."""
    if not (head := re.fullmatch(r"auto|\[?([\w.:-]+?)\]?:(\d{1,5})", address)) or int(head[2] or 0) > 65535:
        raise ConfigError(f"ray is HOST:PORT, as `ray start --head` prints it, or auto. Got {address!r}.")
    for name, value in SETTINGS.items():
        os.environ.setdefault(name, value)
    try:
        import ray
    except ImportError as error:
        raise ConfigError("A cluster needs Ray. In the checkout, run: pip install '.[ray]'") from error
    try:
        if head[1]:
            socket.create_connection((head[1], int(head[2])), CONNECT_SECONDS).close()
        if not ray.is_initialized():
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
            # Ray has no public way to keep its news of dead workers off standard output, which is the summary's.
            ray._private.worker._worker_logs_enabled = False
    except (OSError, RuntimeError) as error:
        raise ClusterError(f"Cannot join a Ray cluster at {address}: {error}") from error
    return ray
