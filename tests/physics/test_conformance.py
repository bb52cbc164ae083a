from dataclasses import replace

import numpy as np
import pytest

import hoirefine
from hoirefine.errors import ConfigError, HoirefineError
from hoirefine.motion.rotations import from_xyzw, rotate, to_xyzw, unrotate
from hoirefine.physics import backends
from hoirefine.physics.conformance.checks import conformance
from hoirefine.physics.simulator import Simulator


class ReportsXyzw(Simulator):
    def _state(self):
        state = super()._state()
        return replace(state, rotations=to_xyzw(state.rotations))


class TakesXyzw(Simulator):
    """Wrong on the way in and on the way out, so that qpos alone looks right."""

    @staticmethod
    def _free_joints(qpos, convert):
        return np.c_[qpos[:, :3], convert(qpos[:, 3:7]), qpos[:, 7:-4], convert(qpos[:, -4:])]

    def set_state(self, qpos, qvel, envs=None):
        return super().set_state(self._free_joints(qpos, from_xyzw), qvel, envs)

    def _state(self):
        state = super()._state()
        return replace(state, qpos=self._free_joints(state.qpos, to_xyzw))


class SpinsInWorldAxes(Simulator):
    def set_state(self, qpos, qvel, envs=None):
        return super().set_state(qpos, np.c_[qvel[:, :-3], unrotate(qpos[:, -4:], qvel[:, -3:])], envs)

    def _state(self):
        state = super()._state()
        return replace(state, qvel=np.c_[state.qvel[:, :-3], rotate(state.qpos[:, -4:], state.qvel[:, -3:])])


class ResetsTheFirstRows(Simulator):
    def set_state(self, qpos, qvel, envs=None):
        return super().set_state(qpos, qvel, np.arange(len(qpos)))


class ReversesForces(Simulator):
    def _state(self):
        state = super()._state()
        return replace(state, forces=-state.forces)


class StepsTwice(Simulator):
    def step(self, ctrl):
        super().step(ctrl)
        return super().step(ctrl)


def failures(opener):
    return {finding.name for finding in conformance(opener) if not finding.ok}


def test_mujoco_passes():
    assert failures(Simulator) == set()


@pytest.mark.parametrize(
    ("faulty", "shown_by"),
    [
        (ReportsXyzw, {"two-axis rotation"}),
        (TakesXyzw, {"two-axis rotation", "link positions"}),
        (SpinsInWorldAxes, {"spin"}),
        (ResetsTheFirstRows, {"partial reset"}),
        (ReversesForces, {"contact forces", "load on the hands"}),
        (StepsTwice, {"PD step response", "free fall"}),
    ],
)
def test_a_wrong_convention_fails(faulty, shown_by):
    assert failures(faulty) >= shown_by


def test_doctor_runs_the_suite(command):
    assert "grasp against MuJoCo" in command("doctor", "--sim", "mujoco").stdout


def test_doctor_reports_a_faulty_back_end(monkeypatch):
    monkeypatch.setattr(backends, "Simulator", ReportsXyzw)
    report = hoirefine.doctor(sim="mujoco")
    assert not report.ok and [check.name for check in report.checks if not check.ok] == ["two-axis rotation"]


@pytest.mark.parametrize(("name", "cure"), [("bullet", "auto, mujoco, warp"), ("isaacgym", "--isaac-python")])
def test_an_unusable_name_says_what_would_do(name, cure):
    with pytest.raises(ConfigError, match=cure):
        backends.choose(name)


def test_without_warp_the_install_command_is_named_only_where_it_helps(monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda _: None)
    monkeypatch.setattr(backends, "gpu", lambda: "")
    assert backends.choose("auto") == backends.Choice("mujoco", "cpu", Simulator)
    with pytest.raises(HoirefineError, match=r"hoirefine\[warp\]"):
        backends.choose("warp")
    monkeypatch.setattr(backends, "gpu", lambda: "a GPU")
    choice = backends.choose("auto")
    assert choice.name == "mujoco" and "hoirefine[warp]" in choice.remark


def test_a_gpu_with_a_cpu_only_torch_names_the_cure(monkeypatch):
    monkeypatch.setattr(backends, "gpu", lambda: "a GPU")
    monkeypatch.setattr("torch.version.cuda", None)
    choice = backends.choose("auto")
    assert choice.name == "mujoco" and "pip install --force-reinstall torch==" in choice.remark


def test_auto_takes_warp_once_it_passes_and_remembers_that_for_one_gpu(monkeypatch, tmp_path):
    def choose(opener, gpu):
        monkeypatch.setattr(backends, "candidate", lambda *_: backends.Choice("warp", "cuda:0", opener))
        monkeypatch.setattr(backends, "gpu", lambda: gpu)
        return backends.choose("auto")

    monkeypatch.setattr(backends, "user_cache_path", lambda _: tmp_path)
    refused = choose(ReportsXyzw, "first")
    assert refused.name == "mujoco" and "two-axis rotation" in refused.remark
    assert choose(Simulator, "first").name == choose(None, "first").name == "warp"
    assert choose(None, "second").name == "mujoco"
