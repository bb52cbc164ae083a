import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import settings

import hoirefine
from hoirefine.motion.body import human

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

os.environ.pop("HOIREFINE_BODY_MODELS", None)

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared_if_any():
    return SHARED if (SHARED / "data" / "omomo").is_dir() else None


@pytest.fixture(scope="session")
def shared(shared_if_any):
    """The folder beside the checkout that holds the real clips and the referee."""
    return shared_if_any or pytest.skip("needs the real clips in ../shared")


@pytest.fixture(scope="session")
def g1_file():
    """The G1's MJCF file, which `.ci/robot` takes from the mjlab wheel."""
    path = Path(__file__).resolve().parents[1] / ".cache" / "g1.xml"
    return path if path.is_file() else pytest.skip("needs the G1: run `bash .ci/robot`")


@pytest.fixture(scope="session")
def g1(g1_file):
    from hoirefine.physics.robots import load_body

    return load_body("g1", g1_file)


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
        joints[0] = 0, 0, 0.98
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


@pytest.fixture(scope="session")
def refined_once(tmp_path_factory):
    """Two sound clips and three bad ones, ingested and refined. Tests get a copy, through `refined`."""
    folder = TensorFolder(tmp_path_factory.mktemp("refined"))
    folder.add("sub1_box_000")
    folder.add("sub2_box_000", folder.rows(10))
    os.truncate(folder.add("sub3_box_cut"), 5000)
    jumping, gappy = folder.rows(), folder.rows()
    jumping[6:, 319] += 1
    gappy[4:7] = np.nan
    folder.add("sub3_box_jump", jumping)
    folder.add("sub3_box_nan", gappy)
    workspace = folder.raw.parent / "w"
    hoirefine.ingest("intermimic", folder.raw, workspace=workspace)
    hoirefine.refine(workspace=workspace, jobs=1)
    return workspace


@pytest.fixture
def refined(refined_once, tmp_path, monkeypatch):
    """That workspace, as the default one of this test."""
    monkeypatch.setenv("HOIREFINE_WORKSPACE", str(tmp_path / "w"))
    return shutil.copytree(refined_once, tmp_path / "w")


class Command:
    """The installed `hoirefine` command."""

    program = (str(Path(sys.executable).with_name("hoirefine")),)

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*self.program, *map(str, arguments)], **pipes, **options)

    def finish(self, process, status=0):
        out, err = process.communicate(timeout=900)
        assert process.returncode == status and "Traceback" not in err, err
        return subprocess.CompletedProcess(process.args, status, out, err)

    def __call__(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)


@pytest.fixture(scope="session")
def command():
    return Command()
