"""Real motion, written as each publisher does, comes back within a millimetre."""

import shutil
from dataclasses import replace

import h5py
import joblib
import numpy as np
import pytest
import trimesh
from published import layouts
from published.scene import LINKS, Y_UP, Item, benchmark_scene, error
from scipy.spatial.transform import Rotation

import hoirefine
from hoirefine.formats.fields import read_fields
from hoirefine.formats.sources.hodome_frames import object_rotations, smplh_motion
from hoirefine.motion.rotations import to_matrix

MM = 0.001
# OMOMO has no finger bones but those to the middle knuckles.
OMOMO_JOINTS = [*range(22), 25, 40]


def heights(capture):
    return capture.human.positions[:, LINKS, 2]


@pytest.mark.parametrize("layout", layouts.EVERY)
def test_a_layout_reads_back_and_stands_on_its_floor(download, real, layout):
    source, write, name, betas, options = layouts.EVERY[layout]
    scene = real.with_moving_fingers()
    written = write(
        download.root, name.format(item="largetable"), scene, download.models.betas(scene, betas), **options
    )
    capture = download.only(source)
    assert error(capture, written) < MM
    assert capture.human.fingers_captured and not capture.approximate_body
    true_heights = scene.joints()[-capture.frames :, :, 2]
    # One short walk covers too little ground to show the tilt that two of the worlds have.
    tilted = layout in ("behave", "hodome 2024, no calibration")
    assert np.abs(heights(capture) - true_heights).max() < (0.04 if tilted else 0.003)


def test_omomo_with_its_native_mesh_equals_the_benchmark_clip(download, shared):
    scene = benchmark_scene(shared / "data" / "omomo", "sub10_largebox_049")
    meshes = shared / "data" / "omomo-native" / "captured_objects"
    native = trimesh.load_mesh(meshes / "largebox_cleaned_simplified.obj")
    item = scene.items[0].with_origin(-0.34929 * native.vertices.mean(0))
    sequence = layouts.omomo_sequence("sub10_largebox_049", scene.with_items(item), 0.34929)
    joblib.dump({0: sequence}, download.root / "train_diffusion_manip_seq_joints24.p")
    capture = download.only("omomo", objects=meshes, body_models=None)
    assert error(capture, scene, OMOMO_JOINTS) < MM
    assert capture.objects[0].positions == pytest.approx(sequence["obj_com_pos"], abs=1e-4)
    assert capture.world_from_source is None and not capture.human.fingers_captured
    assert np.abs(capture.human.positions[:, LINKS] - scene.joints()).max() < 0.015


def test_omomos_vacuum_has_two_parts_that_share_its_mass(download, real, shared, tmp_path):
    meshes, items, (table,) = shared / "data" / "omomo-native" / "captured_objects", [], real.items
    for part, turn in (("top", 0.0), ("bottom", 0.4)):
        native = trimesh.load_mesh(meshes / f"vacuum_cleaned_simplified_{part}.obj")
        turns = table.rotations * Rotation.from_euler("x", turn * np.sin(np.arange(len(real.poses)) / 9)[:, None])
        places = real.joints()[:, 20] - turns.apply(0.2 * native.vertices.mean(0))
        items.append(Item(part, 0.2 * np.array(native.vertices), native.faces, turns, places))
    scene = real.with_items(*items)
    joblib.dump(
        {7: layouts.omomo_sequence("sub14_vacuum_001", scene, 0.2)},
        download.root / "test_diffusion_manip_seq_joints24.p",
    )
    (tmp_path / "masses.csv").write_text("object,mass_kg\nvacuum,3\n")
    capture = download.only("omomo", objects=meshes, masses=tmp_path / "masses.csv")
    assert error(capture, scene, OMOMO_JOINTS) < MM
    top, bottom = capture.objects
    assert (top.name, bottom.name, top.mass_assumed) == ("vacuum_top", "vacuum_bottom", False)
    assert top.mass + bottom.mass == pytest.approx(3) and top.mass > bottom.mass


def test_omomo_keeps_captions_and_both_splits_and_shares_meshes(download, standing):
    layouts.omomo(download.root, {"sub14_box_000": standing, "sub2_box_001": standing})
    layouts.omomo(download.root, {"sub16_box_000": standing}, "test")
    assert download.ingest("omomo").done == 3
    captures = [download.capture(name) for name in ("sub2_box_001", "sub14_box_000", "sub16_box_000")]
    assert [(c.split, c.paper_split) for c in captures] == [("train", "train"), ("train", "test"), ("test", "train")]
    assert captures[0].caption == "Lift the box."
    assert captures[0].objects[0].mesh is captures[2].objects[0].mesh
    assert error(captures[0], standing) < MM


def test_himo_has_several_objects_text_and_the_bundles_split(download, standing):
    (box,) = standing.items
    on_a_table = [
        replace(box, name=name, vertices=box.vertices / 4, positions=np.add(box.positions, [0, side, 0.6]))
        for name, side in (("Apple", -0.2), ("Bowl", 0.0), ("Mug", 0.2))
    ]
    scene = layouts.himo(
        download.root, "S01T001", standing.with_items(*on_a_table), download.models.betas(standing, 10)
    )
    (download.root / "data" / "processed_3o").mkdir()
    with h5py.File(download.root / "data" / "processed_3o" / "val.h5", "w") as bundle:
        bundle.create_group("S01T001")
    capture = download.only("himo")
    assert error(capture, scene) < MM
    assert (capture.subject, capture.split, capture.caption) == ("S01", "val", "He lifts it and puts it down.")
    assert "Took the floor's height from the feet" in capture.notes
    assert download.only("himo", fps=60).frames == 20


@pytest.mark.parametrize(
    ("folder", "gender", "betas"), [("behave", "male", 10), ("imhd", b"neutral", 16), ("omomo", "male", 16)]
)
def test_interact_takes_the_model_from_its_folder(download, real, folder, gender, betas):
    scene = real.with_moving_fingers()
    written = layouts.interact(
        download.root / "data" / folder, "a_b_c", scene, gender=gender, betas=download.models.betas(real, betas)
    )
    capture = download.only("interact")
    assert error(capture, written) < MM
    assert capture.caption == "He lifts it.\nIt goes up."


@pytest.mark.parametrize(("folder", "components", "mean"), [("chairs", 45, 1), ("intercap", 12, 0), ("grab", 24, 1)])
def test_interacts_other_hand_codings(download, standing, folder, components, mean):
    models, frames = download.models, len(standing.poses)
    values = np.sin(np.arange(frames)[:, None, None] / 7 + np.arange(2 * components).reshape(2, -1)) / 4
    basis = models.hand_components[:, :components] if components < 45 else np.stack([np.eye(45)] * 2)
    poses = standing.poses.copy()
    poses[:, 22:] = (np.einsum("thc,hcv->thv", values, basis) + mean * models.hand_means).reshape(frames, 30, 3)
    person = {
        "poses": np.hstack([standing.moved(Y_UP).flat[:, :66], values.reshape(frames, -1)]),
        "betas": models.betas(standing, 10),
    }
    if folder == "grab":
        model = np.load(models.folder / "models" / "smplx" / "SMPLX_NEUTRAL.npz")
        person["vtemp"] = model["v_template"] + model["shapedirs"][..., :10] @ person.pop("betas")
    written = layouts.interact(
        download.root / folder, "s1_box", replace(standing, poses=poses), gender="neutral", **person
    )
    assert error(download.only("interact"), written) < MM


def test_interacts_joints_need_no_model_and_a_corrected_set_borrows_its_meshes(download, real):
    written = layouts.interact(
        download.root / "omomo_correct", "sub14_largetable_000", real, joints=True, beta=np.ones((2, 16))
    )
    (download.root / "omomo").mkdir()
    shutil.move(download.root / "omomo_correct" / "objects", download.root / "omomo")
    (download.root / "test_seq.txt").write_text("sub14_largetable_000\r\n")
    capture = download.only("interact", body_models=None)
    assert error(capture, written) < MM
    assert (capture.name, capture.subject) == ("omomo_correct_sub14_largetable_000", "omomo_sub14")
    assert (capture.split, capture.paper_split, capture.approximate_body) == ("test", "test", False)


@pytest.mark.parametrize("up", ["z", "y", "-y", "x", None])
def test_arrays_in_any_world(download, real, up):
    direction = {"z": (0, 0, 1), "y": (0, 1, 0), "-y": (0, -1, 0), "x": (1, 0, 0), None: (0, 0, -1)}[up]
    scene = real.moved(Rotation.align_vectors([direction], [(0, 0, 1)])[0], (1, 2, 3))
    layouts.arrays(download.root, "me_lift", scene, betas=download.models.betas(real, 16), up=up)
    capture = download.only("arrays")
    assert error(capture, scene) < MM
    assert np.abs(heights(capture) - real.joints()[..., 2]).max() < 0.003


def test_arrays_at_another_rate_in_smplxs_own_order_with_matrices(download, real):
    scene = real.with_moving_fingers()
    fast = scene.at(np.arange(4 * len(scene.poses) - 3) / 4)
    keys = {
        "model": "SMPL-X",
        "gender": "Male",
        "betas": download.models.betas(real, 16),
        "poses": np.insert(fast.poses, [22] * 3, 0.2, axis=1),
        "object_rotations": fast.items[0].rotations.as_matrix(),
    }
    layouts.arrays(download.root, "lift", fast, fps=120, up="z", floor=0, subject="me", soft=["Largetable"], **keys)
    capture = download.only("arrays")
    assert error(capture, scene) < MM
    assert (capture.subject, capture.objects[0].soft, capture.world_from_source) == ("me", True, None)


def test_generated_motion_with_22_joints_at_20_hz_needs_no_model(download, standing):
    slow = standing.at(np.arange(0, 39.1, 1.5))
    layouts.arrays(download.root, "sample", slow, fps=20, poses=slow.flat[:, :66], joints=slow.joints()[:, :22])
    capture = download.only("arrays", body_models=None)
    assert error(capture, standing) < 2 * MM
    assert not capture.human.fingers_captured


def test_the_real_hodome_frames_decode_and_lack_their_mesh(shared, tmp_path):
    report = hoirefine.ingest("hodome", shared / "data" / "hodome", workspace=tmp_path)
    fault = report.faults["hodome/subject02_desk"]
    assert fault.cause == "missing mesh" and "desk_face1000.obj" in fault.message
    folder = shared / "data" / "hodome" / "mocap" / "subject02_desk"
    moving, person = read_fields(folder / "object/refine/json/000060.json"), read_fields(folder / "smplh/000060.json")
    (desk,) = to_matrix(object_rotations(moving))
    assert desk[0] == pytest.approx(np.array([-0.9219, -0.5838, 0.0239]) / 1.0915, abs=1e-3)
    assert desk[2, 2] > 0.99  # it stands upright in a world that has z up
    motion = smplh_motion(moving.of("", person["annots"][0]), "shapes", ())
    assert Rotation.from_rotvec(motion.poses[0, :3]).apply([0, 1, 0])[2] > 0.9


def test_hodomes_smplx_files_use_the_neutral_model_as_its_viewer_does(download, standing):
    layouts.hodome_2026(download.root, "subject03_box", standing, download.models.betas(standing, 10))
    path = download.root / "smplx" / "subject03_box.npz"
    np.savez(path, **dict(np.load(path)) | {"gender": "male"})
    assert download.only("hodome").body_parameters.gender == "neutral"


def test_interact_finds_a_mesh_under_the_other_name_that_its_scripts_accept(download, standing):
    written = layouts.interact(download.root / "omomo", "sub1_box_000", standing, joints=True)
    (mesh := download.root / "omomo" / "objects" / "box" / "box.obj").rename(mesh.with_name("mesh.obj"))
    assert error(download.only("interact"), written) < 0.001


def test_a_broken_bundle_of_himo_is_listed_until_it_is_mended(download, standing):
    layouts.himo(download.root, "S01T001", standing, download.models.betas(standing, 10))
    layouts.save_text(path := download.root / "data" / "processed_2o" / "test.h5", "half")
    assert download.causes("himo") == {"splits": "unreadable file"}
    with h5py.File(path, "w") as bundle:
        bundle.create_group("S01T001")
    assert download.only("himo").split == "test"
