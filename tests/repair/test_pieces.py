"""Planning in pieces, which are made short here, and starting again after a failure."""

import numpy as np

from hoirefine.motion.body import human
from hoirefine.motion.parts import ConvexParts
from hoirefine.repair import pieces
from hoirefine.repair.config import RepairConfig
from hoirefine.repair.repair import repairs
from hoirefine.store.files import Files
from hoirefine.store.unfinished import Unfinished
from hoirefine.synthetic.demo import LIFT
from hoirefine.synthetic.faults import floating_feet, hands_short
from hoirefine.synthetic.handling import handle_box
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure

CAPTURE = floating_feet(hands_short(handle_box("lift", LIFT)))
ZONES, CORNERS = infer_zones(CAPTURE, ContactConfig()), CAPTURE.objects[0].mesh.vertices


def planned(saved):
    hulls = [ConvexParts(CORNERS, np.zeros(len(CORNERS), np.int32))]
    return list(repairs(CAPTURE, ZONES, hulls, human(), RepairConfig("fast"), 0, 1, range(CAPTURE.frames), saved))


def test_a_seam_in_mid_lift_hands_the_grasp_on_and_the_rollout_stays_unbroken(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE", pieces.Lengths(58, 60, 80))
    ((reference, rollout),) = planned(saved := {})
    assert ZONES.driven[58:61].all() and not saved
    assert first_failure(rollout, Limits()) is None and rollout.measures.drift.max() == 0
    assert len(reference.qpos) == CAPTURE.frames and np.abs(np.diff(reference.qpos[:, :3], axis=0)).max() < 0.03


def test_a_saved_piece_is_not_planned_again_and_gives_the_same_rollout(monkeypatch, tmp_path):
    monkeypatch.setattr(pieces, "PIECE", pieces.Lengths(100, 110, 110))
    saved, plan, calls = Unfinished(tmp_path / "unfinished", Files(tmp_path), pieces.Piece), pieces._plan, []
    ((_, first),) = planned(saved)
    monkeypatch.setattr(pieces, "_plan", lambda *given: calls.append(given[2]) or plan(*given))
    ((_, again),) = planned(saved)
    assert calls == [range(110, 120)] and (again.trajectory.qpos == first.trajectory.qpos).all()
