"""A writer for each source. It takes a scene with z up at 30 Hz, and returns it in the world that it wrote."""

import json
import pickle
from dataclasses import replace

import joblib
import numpy as np
from scipy.spatial.transform import Rotation

from published.models import save_npz
from published.scene import PARENTS, Y_DOWN, Y_UP

OFF_CENTRE = np.array([0.3, -0.2, 0.1])
CAMERA = Rotation.from_euler("z", 2, degrees=True) * Y_DOWN, (0.2, 1.2, 2.4)
DOME = Rotation.from_euler("xz", [1, 40], degrees=True), (0.1, -0.3, 0.15)
RIG = Rotation.from_euler("y", 90, degrees=True), (-1.1, 0.4, 3.0)


def save_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text), newline="")


def each_frame(betas, scene):
    return np.tile(betas, (len(scene.poses), 1))


def omomo_sequence(name, scene, scale=0.35, wobble=0.0005):
    """The items' meshes are the stored ones times `scale`. Two are the top and the bottom of one object."""
    offsets = (scene.rest - scene.rest[PARENTS])[[*range(22), 25, 40]]
    sequence = {
        "seq_name": name,
        "gender": np.array("male", "<U6"),
        "betas": np.linspace(-1, 1, 16, dtype="f4")[None],
        "trans": scene.trans.astype("f4"),
        "root_orient": scene.flat[:, :3],
        "pose_body": scene.flat[:, 3:66].astype("f8"),
        "rest_offsets": offsets.astype("f4"),
        "trans2joint": -scene.rest[0].astype("f4"),
    }
    for prefix, item in zip(("obj", "obj_bottom"), scene.items, strict=False):
        scales, centre = scale * (1 + wobble * np.sin(np.arange(len(item.positions)))), item.vertices.mean(0)
        trans = item.centred().positions - scales[:, None] * item.rotations.apply(centre / scale)
        sequence |= {
            f"{prefix}_rot": item.rotations.as_matrix().astype("f4"),
            f"{prefix}_trans": trans[..., None].astype("f4"),
            f"{prefix}_scale": scales.astype("f4"),
        }
    return sequence | {"obj_com_pos": scene.items[0].centred().positions.astype("f4")}


def omomo(root, scenes, bundle="train", scale=0.35):
    """`scenes` are by name."""
    sequences = {}
    for key, (name, scene) in enumerate(scenes.items()):
        item = scene.items[0].centred().with_origin(OFF_CENTRE)
        sequences[key] = omomo_sequence(name, scene.with_items(item), scale)
        mesh = root / "data" / "captured_objects" / f"{item.name}_cleaned_simplified.obj"
        replace(item, vertices=item.vertices / scale).save(mesh)
        save_text(root / "omomo_text_anno_json_data" / f"{name}.json", {name: f"Lift the {item.name}."})
    joblib.dump(sequences, path := root / "data" / f"{bundle}_diffusion_manip_seq_joints24.p")
    return path


def behave(root, name, scene, betas, person_rows=slice(None), object_rows=slice(None), world=CAMERA):
    scene, folder = scene.moved(*world), root / "sequences" / name
    item, times = scene.items[0].centred(), np.array([f"t{3 + row / 30:08.3f}" for row in range(len(scene.poses))])
    person = {"poses": scene.flat, "betas": each_frame(betas, scene), "trans": scene.trans.astype("f4")}
    moving = {"angles": item.rotations.as_rotvec(), "trans": item.positions}
    for file, arrays, rows in (("smpl", person, person_rows), ("object", moving, object_rows)):
        arrays = {key: values[rows] for key, values in (arrays | {"frame_times": times}).items()}
        save_npz(folder / f"{file}_fit_all.npz", arrays | {"save_name": "fit03"})
    save_text(folder / "info.json", {"cat": item.name, "gender": "male", "kinects": [0, 1, 2, 3]})
    item.with_origin(OFF_CENTRE).save(root / "objects" / item.name / f"{item.name}_f1000.ply")
    return scene


def _hodome_mesh(root, item):
    item = item.centred().with_origin(OFF_CENTRE)
    item.save(root / "scaned_object" / item.name / f"{item.name}_face1000.obj")
    return item


def _hodome_object(path, item):
    save_npz(
        path, {"object_R": item.rotations.as_matrix(), "object_T": item.positions[:, None], "mocap_frame_rate": 60}
    )


def _hodome_smplh(path, scene, betas):
    poses = np.hstack([np.zeros((len(scene.poses), 3)), scene.flat[:, 3:]])
    arrays = {"poses": poses, "betas": each_frame(betas, scene), "Rh": scene.poses[:, 0], "Th": scene.trans}
    save_npz(path, {key: values[:, None] for key, values in arrays.items()} | {"model": "smplh", "gender": "neutral"})


def hodome_2026(root, name, scene, betas, first=6):
    """Sixteen betas give the older SMPL-H file. The SMPL-X one starts at video frame `first`."""
    scene = scene.moved(Y_UP)
    fast = scene.doubled()
    _hodome_object(root / "object" / f"{name}.npz", _hodome_mesh(root, fast.items[0]).centred())
    if len(betas) == 16:
        _hodome_smplh(root / "smplh" / f"{name}.npz", fast, betas)
        return scene
    names = ("global_orient", "body_pose", "left_hand_pose", "right_hand_pose")
    arrays = dict(zip(names, np.hsplit(fast.flat, [3, 66, 111]), strict=True))
    arrays |= {"transl": fast.trans, "betas": each_frame(betas, fast), "frame_ids": np.arange(len(fast.poses))}
    save_npz(
        root / "smplx" / f"{name}.npz", {key: rows[first:] for key, rows in arrays.items()} | {"gender": "neutral"}
    )
    return scene.at(np.arange(first // 2, len(scene.poses)))


def hodome_interim(root, name, scene, betas, folder="mocap_ground"):
    scene = scene.moved(Y_UP)
    fast = scene.doubled()
    item = _hodome_mesh(root, fast.items[0])
    _hodome_object(root / folder / f"{name}_object.npz", item.centred() if folder.endswith("new") else item)
    _hodome_smplh(root / folder / f"{name}_human.npz", fast, betas)
    return scene


def hodome_2024(root, name, scene, betas, first=4, calibrated=True):
    scene, folder = scene.moved(*DOME), root / "mocap" / name
    fast = scene.doubled()
    item = _hodome_mesh(root, fast.items[0])
    shifts = fast.pelvis - Rotation.from_rotvec(fast.poses[:, 0]).apply(fast.rest[0])
    for frame, (pose, shift) in enumerate(zip(fast.flat.tolist(), shifts.tolist(), strict=True)):
        person = {"id": 0, "shapes": [betas.tolist()], "poses": [[0, 0, 0, *pose[3:]]], "Rh": [pose[:3]], "Th": [shift]}
        save_text(folder / "smplh" / f"{frame:06}.json", {"annots": [person]})
        columns = item.rotations[frame].as_matrix().T[:, :2] @ [[1.1, 0.4], [0, 1.8]]
        moving = {"object_T": item.positions[frame].tolist(), "object_R": [columns.tolist()]}
        save_text(folder / "object" / "refine" / "json" / f"{frame:06}.json", moving)
    save_text(root / "startframe.json", {"rgb": {name: first}})
    save_text(root / "dataset_information.json", {"20221018": [], "20221019": [name]})
    for kind, world in (("calibration", DOME), ("calibration_ground", (Y_UP, (0, 0, 0)))) if calibrated else ():
        turn = Rotation.from_rotvec([0.3, 1.0, -0.4]) * world[0].inv()
        pose = np.block([[turn.as_matrix(), ([0, 1, 4] - turn.apply(world[1]))[:, None]], [np.eye(4)[3]]])
        save_text(root / kind / "20221019" / "calibration.json", {"0": {"K": [0] * 9, "RT": pose.ravel().tolist()}})
    return scene.at(np.arange(first // 2, len(scene.poses)))


def imhd(root, segment, scene, betas, world=RIG, file="lift_high/gt_0_305_-1.pkl"):
    scene = scene.moved(*world)
    fast = scene.doubled()
    item, path = fast.items[0].centred(), root / "ground_truth" / segment[:8] / segment / file
    item.with_origin(OFF_CENTRE).save(root / "object_templates" / item.name / f"{item.name}_simplified_transformed.obj")
    arrays = {"smplPose": fast.flat[:, :66], "smplHandPose": fast.flat[:, 66:], "smplShape": each_frame(betas, fast)}
    arrays |= {"smplTrans": fast.trans, "objectRot": item.rotations.as_rotvec(), "objectTrans": item.positions}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pickle.dumps(arrays))
    return scene


def himo(root, name, scene, betas):
    scene = scene.moved(Y_UP)
    root, (turn, body, left, right) = root / "data", np.split(scene.poses, [1, 22, 37], axis=1)
    arrays = {"global_orient": turn[:, 0], "body_pose": body, "lhand_pose": left, "rhand_pose": right}
    save_npz(root / "smplx" / f"{name}.npz", arrays | {"transl": scene.trans, "betas": betas[None]})
    poses = {}
    for item in (item.with_origin(OFF_CENTRE / 10) for item in reversed(scene.items)):
        item.save(root / "object_mesh" / f"{item.name}.obj")
        poses[item.name] = {"rot": item.rotations.as_matrix(), "transl": item.positions}
    (root / "object_pose").mkdir(exist_ok=True)
    np.save(root / "object_pose" / f"{name}.npy", poses)
    save_text(root / "text" / f"{name}.txt", "He lifts it\nand puts it down.\n")
    return scene


def interact(root, name, scene, joints=False, **person):
    """`root` is the set's folder. `person` adds to `human.npz`, or overrides it."""
    scene, folder = scene.moved(Y_UP), root / "sequences_canonical" / name
    item = scene.items[0].with_origin(OFF_CENTRE / 10)
    item.save(root / "objects" / item.name / f"{item.name}.obj")
    save_npz(folder / "human.npz", {"poses": scene.flat, "trans": scene.trans, "gender": "male"} | person)
    save_npz(folder / "object.npz", {"angles": item.rotations.as_rotvec(), "trans": item.positions, "name": item.name})
    save_text(folder / "text.txt", "He lifts it.#he/PRON lift/VERB#0.0#0.0\rIt goes up.#it/PRON#0.0#0.0")
    if joints:
        np.save(folder / "joints.npy", scene.joints())
    return scene


def arrays(root, name, scene, **keys):
    """A key that is None is left out."""
    for item in scene.items:
        item.save(root / "objects" / f"{item.name}.obj")
    content = {
        "model": "smplh",
        "fps": 30,
        "poses": scene.flat,
        "trans": scene.trans,
        "object_names": [item.name for item in scene.items],
        "object_rotations": np.stack([item.rotations.as_rotvec() for item in scene.items], 1),
        "object_positions": np.stack([item.positions for item in scene.items], 1),
    }
    save_npz(root / f"{name}.npz", {key: value for key, value in (content | keys).items() if value is not None})
    return scene


def _interact(root, name, scene, betas):
    return interact(root / "omomo", name, scene, betas=betas)


def _arrays(root, name, scene, betas):
    return arrays(root, name, scene.moved(Y_UP), betas=betas)


# The layouts that need a body model: source, writer, a clip's name, number of betas and options.
EVERY = {
    "behave": ("behave", behave, "Date01_Sub02_{item}_lift", 10, {}),
    "hodome 2026": ("hodome", hodome_2026, "subject03_{item}", 10, {}),
    "hodome 2026, SMPL-H": ("hodome", hodome_2026, "subject03_{item}", 16, {}),
    "hodome interim": ("hodome", hodome_interim, "subject03_{item}", 16, {}),
    "hodome interim, new": (
        "hodome",
        hodome_interim,
        "subject03_{item}",
        16,
        {"folder": "mocap_ground_new"},
    ),
    "hodome 2024": ("hodome", hodome_2024, "subject03_{item}", 16, {}),
    "hodome 2024, no calibration": ("hodome", hodome_2024, "subject03_{item}", 16, {"calibrated": False}),
    "imhd": ("imhd", imhd, "20230910_af_{item}", 16, {}),
    "himo": ("himo", himo, "S02T001", 10, {}),
    "interact": ("interact", _interact, "sub2_{item}_000", 16, {}),
    "arrays": ("arrays", _arrays, "take", 16, {}),
}
