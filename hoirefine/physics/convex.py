"""Split a mesh into the convex parts that MuJoCo can collide."""

import numpy as np

from hoirefine.motion.capture import Mesh
from hoirefine.motion.parts import ConvexParts

REVISION = 1
MOST_PARTS = 16
MOST_VERTICES = 24


def decompose(mesh: Mesh) -> ConvexParts:
    """Takes seconds, so callers cache it. The mesh need not be watertight."""
    import coacd

    coacd.set_log_level("off")
    pieces = coacd.run_coacd(
        coacd.Mesh(mesh.vertices, mesh.faces),
        max_convex_hull=MOST_PARTS,
        preprocess_resolution=80,
        mcts_iterations=60,
        decimate=True,
        max_ch_vertex=MOST_VERTICES,
    )
    hulls = [vertices for vertices, _ in pieces]
    part = np.repeat(np.arange(len(hulls), dtype=np.int32), [len(hull) for hull in hulls])
    return ConvexParts(np.concatenate(hulls), part)
