import time

import pytest

from hoirefine.stages.ledger import Ledger
from hoirefine.stages.training import storage
from hoirefine.store.workspace import Workspace


def test_a_command_that_never_ends_its_round_has_paid_up_to_its_last_checkpoint(tmp_path, monkeypatch):
    workspace, start = Workspace(tmp_path, create=True), time.time()
    ledger = Ledger(workspace.index, ["teacher"], 100)
    with storage(workspace, "teacher", "key", ledger.note) as place:
        monkeypatch.setattr(time, "time", lambda: start + 30)
        place.write(b"weights")
    monkeypatch.setattr(time, "time", lambda: start + 5000)
    assert Ledger(workspace.index, ["teacher"], 100).left == pytest.approx(70, abs=5)
    assert Ledger(workspace.index, ["another"], 100).left == 100
