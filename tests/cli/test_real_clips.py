import json
import subprocess
import sys

import torch
from published import layouts
from published.models import Models, save_chumpy
from published.scene import benchmark_scene

import hoirefine
from hoirefine.motion.body import human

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

    hoirefine.export("intermimic", tmp_path / "trainer")
    labels = torch.load(tmp_path / "trainer" / "motions" / f"{CLIPS[0]}.pt").numpy()[:, 331:383]
    touching = hoirefine.load(CLIPS[0]).rollouts[0].measures.touching[..., 0]
    for side, hand in enumerate(human().hands):
        assert touching[:, side].any() and ((labels[:, human().subtree(hand)] == 1).any(1) == touching[:, side]).all()


def test_a_real_clip_is_also_repaired_as_omomo_and_as_behave(shared, tmp_path):
    data, clip = shared / "data" / "omomo", CLIPS[0]
    models = Models([scene := benchmark_scene(data, clip)])
    save_chumpy(tmp_path / "models" / "SMPLH_male.pkl", models.arrays("smplh", 10, 10))
    layouts.omomo(tmp_path / "omomo", {clip: scene})
    layouts.behave(tmp_path / "behave", "Date01_Sub08_largebox", scene, models.betas(scene, 10))
    options = {"masses": data / "masses.csv", "body_models": tmp_path / "models", "workspace": tmp_path / "w"}
    for source in ("omomo", "behave"):
        hoirefine.ingest(source, tmp_path / source, **options)
    assert hoirefine.refine(workspace=tmp_path / "w").kept == ["behave/Date01_Sub08_largebox", f"omomo/{clip}"]
