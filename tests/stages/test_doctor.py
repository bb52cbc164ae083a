import tomllib
from importlib import metadata
from pathlib import Path

import hoirefine
from hoirefine.stages import doctor


def test_every_declared_library_is_found_and_only_a_missing_one_is_named(tmp_path, monkeypatch):
    """The installed metadata may be older than the checkout, so the requirements come from the project file."""
    declared = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["dependencies"]
    others = ["absent>=1", "optional; extra == 'dev'", "foreign; sys_platform == 'plan9'"]
    monkeypatch.setattr(metadata, "requires", lambda _: [*declared, *others])
    checks = hoirefine.doctor(workspace=tmp_path).checks
    (failed,) = (check for check in checks if not check.ok)
    assert failed.name == "absent" and "pip install 'absent>=1'" in failed.detail
    assert "pillow" in {check.name for check in checks}


def test_a_missing_extra_is_named_with_its_command_and_is_no_fault(tmp_path, monkeypatch):
    monkeypatch.setitem(doctor.EXTRAS, "warp", ("absent", "--sim warp"))
    monkeypatch.setattr(metadata, "requires", lambda _: [])
    report = hoirefine.doctor(workspace=tmp_path)
    (warp,) = (check for check in report.extras if check.name == "warp")
    assert report.ok and not warp.ok and "pip install 'hoirefine[warp]'" in warp.detail
