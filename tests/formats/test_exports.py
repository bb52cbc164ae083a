import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import smplx
import torch
import trimesh
from published import layouts
from published.scene import LINKS, error
from scipy.spatial.transform import Rotation

import hoirefine
from hoirefine.errors import ConfigError
from hoirefine.motion.body import human
from hoirefine.tracking.metrics import in_world

READERS = {"intermimic": ("intermimic", "motions"), "smplx": ("interact", "")}
STRICT = {"filter": {"min_frames": 11}}


def index(out):
    return json.loads((out / "index.json").read_text())


def read_back(format, out):
    source, folder = READERS[format]
    report = hoirefine.ingest(source, out / folder, workspace=out.with_name("back"))
    assert report.faults == {}
    return {
        row["clip"]: hoirefine.load(name, out.with_name("back")).capture for name, row in index(out)["clips"].items()
    }


def test_unrefined_clips_come_out_as_the_real_files_went_in(shared, tmp_path):
    data, clips = shared / "data" / "omomo", ["sub1_floorlamp_000", "sub3_woodchair_000", "sub8_largebox_000"]
    hoirefine.ingest("intermimic", data / "raw", clips=clips, workspace=tmp_path / "w")
    hoirefine.export("intermimic", tmp_path / "out", from_="raw", workspace=tmp_path / "w")
    fingers = np.array([joint for hand in human().hands for joint in human().subtree(hand)[1:]])
    for clip in clips:
        written, real = (torch.load(folder / f"{clip}.pt") for folder in (tmp_path / "out" / "motions", data / "raw"))
        sound = np.delete(np.arange(591), (162 + 3 * fingers[:, None] + range(3)).ravel() if "sub8" in clip else [])
        assert written.dtype == torch.float32 and (written - real)[:, sound].abs().max() < 1e-5


@pytest.mark.parametrize("format", READERS)
def test_captures_read_back_and_one_name_in_two_sources_stays_apart(download, real, tmp_path, format):
    name, out, betas = "sub2_largetable_000", tmp_path / "out", download.models.betas(real, 16)
    layouts.omomo(download.root / "omomo", {name: real})
    scene = real.with_moving_fingers().with_items(real.items[0].with_origin([0.1, 0.2, 0.3]))
    layouts.arrays(download.root / "arrays", name, scene, betas=betas, up="z", floor=0)
    for source in ("omomo", "arrays"):
        download.ingest(source, folder=download.root / source)
    report = hoirefine.export(format, out, from_="raw", workspace=download.workspace)
    assert len(set(report.exported.values())) == 2 and index(out)["names"]["clips"] == report.exported
    assert {(row["motion"], row["contacts"]) for row in index(out)["clips"].values()} == {("captured", "inferred")}
    back = read_back(format, out)
    for clip, read in back.items():
        original = download.capture(clip)
        joints = read.human.positions
        if format == "smplx":
            assert np.allclose(read.world_from_source[:3], [[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0]])
        assert np.abs(joints - original.human.positions).max() < 1e-4
    assert error(replace(back[f"arrays/{name}"], world_from_source=None), scene) < 1e-4


def test_the_trainer_gets_its_names_assets_labels_and_first_row(refined, tmp_path):
    hoirefine.export("intermimic", out := tmp_path / "out")
    rows, body = torch.load(out / "motions" / "sub1_box_000.pt").numpy(), human()
    assert np.linalg.norm(rows[0, 383:].reshape(52, 4), axis=1) == pytest.approx(1, abs=1e-5)
    feet = [joint for foot in body.feet for joint in body.subtree(foot)]
    assert (rows[-1, 331:383] == np.where(np.isin(np.arange(52), feet), 0, -1)).all() and not rows[:, 330].any()
    (mesh,) = {tag.get("filename") for tag in ElementTree.parse(out / "objects" / "box.urdf").iter("mesh")}
    assert trimesh.load_mesh(out / "objects" / mesh).vertices.mean(0) == pytest.approx(0, abs=1e-7)
    row = index(out)["clips"]["sub1_box_000"]
    assert (row["motion"], row["contacts"], row["mass_assumed"]) == ("repaired", "measured", [True])


def test_awkward_names_become_the_trainers_and_several_objects_do_not_fit(download, standing, tmp_path):
    (box,), betas = standing.items, download.models.betas(standing, 16)
    named = standing.with_items(replace(box, name='big_<box> & "lid"'))
    layouts.arrays(download.root, "ann take #1", named, betas=betas, subject="Ann")
    two = layouts.arrays(download.root, "two", standing.with_items(box, replace(box, name="crate")), betas=betas)
    download.ingest("arrays")
    options = {"from_": "raw", "workspace": download.workspace}
    report = hoirefine.export("intermimic", tmp_path / "trainer", **options)
    assert (report.exported, report.causes) == ({"arrays/ann take #1": "sub101_bigboxlid_000"}, {"does not fit": 1})
    hoirefine.export("smplx", tmp_path / "out", **options)
    both = read_back("smplx", tmp_path / "out")["arrays/two"]
    assert [item.name for item in both.objects] == [item.name for item in two.items]


def test_a_clip_whose_mesh_changed_is_renamed_for_the_trainer_and_others_keep_their_names(tensors, tmp_path):
    out, options = tmp_path / "out", {"workspace": tmp_path / "w"}
    for take, edge in (("000", 0.2), ("001", 0.3)):
        tensors.add(f"sub1_box_{take}")
        tensors.add_mesh("box", edge)
        hoirefine.ingest("intermimic", tensors.raw, clips=f"*{take}", **options)
        hoirefine.export("intermimic", out, from_="raw", **options)
    assert sorted(path.stem for path in out.glob("motions/*")) == ["sub1_box2_001", "sub1_box_000"]
    hoirefine.ingest("intermimic", tensors.raw, **options)
    assert hoirefine.export("intermimic", out, from_="raw", **options).removed == []
    assert (
        sorted(path.stem for path in out.glob("motions/*"))
        == sorted(index(out)["clips"])
        == ["sub1_box2_000", "sub1_box2_001"]
    )


def test_refined_poses_get_the_canonical_bodys_betas_or_none(refined, models, standing, tmp_path):
    out, folder = tmp_path / "out", tmp_path / "out" / "sequences_canonical" / "sub1_box_000"
    assert hoirefine.export("smplx", out).betas == {"none": 2}
    assert "betas" not in np.load(folder / "human.npz")

    (origin,) = hoirefine.export("smplx", out, body_models=models.folder).betas
    person = {
        key: torch.tensor(rows) if rows.dtype == "f4" else rows for key, rows in np.load(folder / "human.npz").items()
    }
    model = smplx.create(models.folder / "models", "smplx", gender=str(person["gender"]), num_betas=16, batch_size=12)
    poses, betas = person["poses"], person["betas"].expand(12, -1)
    joints = model(betas=betas, global_orient=poses[:, :3], body_pose=poses[:, 3:66], transl=person["trans"]).joints
    assert (
        origin.startswith("fitted")
        and np.abs(joints[:, :22].detach().numpy() - np.load(folder / "joints.npy")[:, :22]).max() < 0.001
    )

    layouts.omomo(tmp_path / "omomo", {"sub9_box_000": standing})
    hoirefine.ingest("omomo", tmp_path / "omomo")
    assert hoirefine.export("smplx", out).betas == {"OMOMO subject 9's": 2}
    person, joints = np.load(folder / "human.npz"), np.load(folder / "joints.npy")
    assert person["betas"] == pytest.approx(np.linspace(-1, 1, 16))
    assert joints[0, 0] - person["trans"][0] == pytest.approx(standing.rest[0], abs=1e-6)
    played = hoirefine.load("intermimic/sub1_box_000").rollouts[0].link_positions[0, LINKS]
    assert Rotation.from_euler("x", 90, degrees=True).apply(joints[0]) == pytest.approx(played, abs=1e-5)


def test_split_lists_captions_and_the_approximate_mark(download, standing, tmp_path):
    layouts.omomo(download.root / "omomo", {"sub14_box_000": standing, "sub16_box_000": standing})
    layouts.behave(download.root / "behave", "Date01_Sub01_box", standing, np.zeros(10))
    for source in ("omomo", "behave"):
        download.ingest(source, folder=download.root / source, body_models=None, approximate_body=True)
    report = hoirefine.export("smplx", out := tmp_path / "out", from_="raw", workspace=download.workspace)
    assert report.approximate_body == ["behave/Date01_Sub01_box"] and report.betas == {"none": 1, "the source's": 2}
    assert [row["approximate_body"] for _, row in sorted(index(out)["clips"].items())] == [True, False, False]
    assert [(out / f"{name}_seq.txt").read_text() for name in ("test", "paper_test")] == [
        "sub16_box_000\n",
        "sub14_box_000\n",
    ]
    assert (out / "sequences_canonical" / "sub14_box_000" / "text.txt").read_text() == "Lift the box.\n"
    assert read_back("smplx", out)["behave/Date01_Sub01_box"].approximate_body


@pytest.mark.parametrize("format", READERS)
def test_exporting_again_drops_rejected_clips_and_never_touches_other_files(refined, tmp_path, format):
    hoirefine.export(format, out := tmp_path / "out")
    assert hoirefine.export(format, out, config=STRICT).removed == ["intermimic/sub2_box_000"]
    assert list(index(out)["clips"]) == ["sub1_box_000"] and not list(out.rglob("sub2_*"))
    hoirefine.export(format, out, from_="refined")
    assert [row["motion"] for row in index(out)["clips"].values()] == ["repaired", "failed"]
    (out / "index.json").unlink()
    with pytest.raises(ConfigError, match="Name another folder"):
        hoirefine.export(format, out)
    shutil.rmtree(out)
    with pytest.raises(ConfigError, match="no rollouts"):
        hoirefine.export("mujoco", out, from_="raw")


@pytest.fixture(scope="module")
def rigid(standing, tmp_path_factory):
    """A workspace in which a soft box was skipped, and then treated as rigid."""
    folder, scene = tmp_path_factory.mktemp("soft"), standing.at(np.arange(10))
    layouts.arrays(folder, "take", scene, joints=scene.joints(), soft=["box"])
    assert hoirefine.ingest("arrays", folder, workspace=folder / "w").soft == {"box": 1}
    for step in (hoirefine.refine, hoirefine.filter):
        assert step(workspace=folder / "w").causes == {"soft object": 1}
    assert hoirefine.refine(treat_rigid="Box", workspace=folder / "w").kept == ["arrays/take"]
    return folder / "w"


def test_a_clip_that_was_treated_as_rigid_stays_repaired_and_says_so(rigid, tmp_path):
    with pytest.raises(ConfigError, match="Soft objects: box"):
        hoirefine.refine(treat_rigid="bag", workspace=rigid)
    hoirefine.ingest("arrays", rigid.parent, workspace=rigid)
    assert hoirefine.refine(seed=1, workspace=rigid).kept == ["arrays/take"]
    hoirefine.export("intermimic", tmp_path / "out", workspace=rigid)
    assert "Treated the box as rigid" in index(tmp_path / "out")["clips"]["sub101_box_000"]["notes"]


@pytest.mark.parametrize("format", READERS)
def test_repaired_clips_read_back_as_the_simulator_played_them(rigid, tmp_path, format):
    hoirefine.export(format, tmp_path / "out", workspace=rigid)
    read, (rollout,) = read_back(format, tmp_path / "out")["arrays/take"], hoirefine.load("take", rigid).rollouts
    assert np.abs(read.human.positions - rollout.link_positions).max() < 1e-4
    (box,), played = read.objects, (rollout.object_positions[:, 0], rollout.object_rotations[:, 0])
    assert (
        np.abs(in_world(box.mesh.vertices, (box.positions, box.rotations)) - in_world(box.mesh.vertices, played)).max()
        < 1e-4
    )
