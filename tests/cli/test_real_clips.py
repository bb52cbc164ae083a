import json
import subprocess
import sys

CLIPS = ("sub8_largebox_000", "sub8_largebox_004", "sub2_largetable_000")


def test_real_clips_are_repaired_to_the_referees_satisfaction(shared, command, tmp_path, monkeypatch):
    data, out, scores = shared / "data" / "omomo", tmp_path / "out", tmp_path / "scores.json"
    monkeypatch.setenv("HOIREFINE_WORKSPACE", str(tmp_path / "w"))
    command("ingest", "intermimic", data / "raw", "--objects", data / "objects", "--masses", data / "masses.csv")
    command("refine", *(f"--clips={clip}" for clip in CLIPS))
    kept = json.loads(command("filter", "--json").stdout)["kept"]
    command("export", "mujoco", out)
    referee = [sys.executable, "-B", shared / "tools" / "referee.py", out, "--only", *CLIPS, "--json", scores]
    subprocess.run(referee, check=True)
    assert {row["clip"]: row["faults"] for row in json.loads(scores.read_text())["clips"]} == {
        clip: [] for clip in CLIPS
    }
    assert kept == sorted(f"intermimic/{clip}" for clip in CLIPS)
