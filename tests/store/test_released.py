"""What users stored with any release opens whole."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

import hoirefine

RELEASED = Path(__file__).with_name("released")
MAKE = runpy.run_path(str(RELEASED / "make.py"))


@pytest.fixture(params=sorted(RELEASED.glob("*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path, filter="data")
    return tmp_path / "workspace"


def test_every_value_reads_as_it_did(stored):
    then, now = dict(np.load(stored.with_name("contents.npz"))), MAKE["contents"](stored)
    assert now.pop("student") == pytest.approx(then.pop("student"), abs=1e-4)
    assert [name for name, values in then.items() if not np.array_equal(now.get(name), values)] == []
    assert hoirefine.verify(workspace=stored).damage == []


def test_its_results_are_judged_exported_and_built_on(stored, tmp_path):
    plan = hoirefine.load("lift_box", stored).rollouts[0].trajectory
    verdicts = hoirefine.filter(workspace=stored)
    assert verdicts.kept == ["demo/lift_box"] and verdicts.causes == {"object jump": 1}
    for layout in ("mujoco", "intermimic", "smplx"):
        assert hoirefine.export(layout, tmp_path / layout, workspace=stored).done == 1
    assert (np.load(tmp_path / "mujoco/lift_box/rollout.npz")["qpos"] == plan.qpos).all()
    assert hoirefine.report(tmp_path / "report.html", workspace=stored).page.exists()
    assert hoirefine.refine(workspace=stored, jobs=1).kept == verdicts.kept
    assert any(np.array_equal(r.trajectory.qpos, plan.qpos) for r in hoirefine.load("lift_box", stored).rollouts)
