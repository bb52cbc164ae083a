from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import settings

from hoirefine.motion.body import human

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout that holds the real clips and the referee."""
    if not (SHARED / "data" / "omomo").is_dir():
        pytest.skip("needs the real clips in ../shared")
    return SHARED


class TensorFolder:
    """A folder in InterMimic's layout: a person at rest, 2 m from a 20 cm box on the floor."""

    def __init__(self, path):
        self.raw, self.objects = path / "raw", path / "objects"
        self.raw.mkdir(parents=True)
        self.mesh = self.add_mesh("box")

    def add_mesh(self, name, edge=0.2):
        (self.objects / name).mkdir(parents=True, exist_ok=True)
        trimesh.creation.box([edge] * 3).export(self.objects / name / f"{name}.obj")
        return self.objects / name / f"{name}.obj"

    @staticmethod
    def rows(frames=12):
        body, joints = human(), np.zeros((52, 3))
        joints[0] = 0, 0, 0.95
        for joint in range(1, 52):
            joints[joint] = joints[body.parents[joint]] + body.offsets[joint]
        row = np.zeros(591)
        row[:3], row[6], row[162:318] = joints[0], 1, joints.ravel()
        row[318:325], row[331:383], row[386::4] = (2, 0, 0.1, 0, 0, 0, 1), -1, 1
        return np.tile(row, (frames, 1)).astype(np.float32)

    def add(self, name, rows=None, **options):
        import torch

        torch.save(torch.from_numpy(self.rows() if rows is None else rows), self.raw / f"{name}.pt", **options)
        return self.raw / f"{name}.pt"


@pytest.fixture
def tensors(tmp_path):
    return TensorFolder(tmp_path / "data")
