"""What a cluster's node checks before its first job.

The functions are nested so that they travel by value: they must run where hoirefine is missing or different.
"""

import hashlib
import pickle
import socket
from collections.abc import Callable, Mapping
from importlib import metadata, util
from pathlib import Path
from typing import Any


def checked_runner(needs: Mapping[str, str]) -> Callable[[bytes], tuple[str | None, Any]]:
    """A function from a pickled job to a complaint or the job's outcome. `needs` are paths, by their description."""

    def installed() -> str:
        """With a checksum, since two commits may share a version. A plan replays only in the MuJoCo that made it."""
        spec, package = util.find_spec("hoirefine"), next(iter(metadata.distributions(name="hoirefine")), None)
        if not (package and spec and spec.origin):
            return "no hoirefine"
        files = sorted(path for path in Path(spec.origin).parent.rglob("*") if path.suffix in (".py", ".xml", ".toml"))
        code = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8]
        mujoco = next((found.version for found in metadata.distributions(name="mujoco")), "missing")
        return f"hoirefine {package.version} (code {code}, MuJoCo {mujoco})"

    wanted, checked = installed(), set[bool]()

    def run(job: bytes) -> tuple[str | None, Any]:
        if not checked:
            node = f"The node {socket.gethostname()}"
            if (found := installed()) != wanted:
                return f"{node} has {found}, and this machine has {wanted}. Install the same on every node.", None
            for name, path in needs.items():
                if not Path(path).exists():
                    return f"{node} cannot see {name}. Every node needs it shared, at this same path.", None
            checked.add(True)
        return None, pickle.loads(job)()

    return run
