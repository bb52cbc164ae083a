"""Spoil one file of a sound download at a time, and ingest it. For a longer run than the test's:

python tests/formats/fuzzing.py FOLDER CASES [SEED]
"""

import faulthandler
import io
import json
import pickle
import random
import resource
import shutil
import sys
import traceback
import warnings
from collections import Counter
from pathlib import Path

import h5py
import joblib
import numpy as np
import torch
from published import layouts
from published.scene import LINKS, UPRIGHT_START, standing_scene
from scipy import sparse

import hoirefine
from hoirefine.errors import HoirefineError
from hoirefine.formats.text import read_names
from hoirefine.stages.settings import as_json, read_settings
from hoirefine.store.workspace import Workspace

MOST_BYTES, MOST_SECONDS = 3 * 2**30, 60
WORDS = [b"nan", b"-1", b"0", b"1e999", b"9" * 30, b'"', b"\n", b"\0", b"\xff", b"[", b"../", b",", b" "]
ODD = [None, "", "x", "../x", "a\0b", "x" * 300, True, -1, 0, 10**400, np.nan, [], [[]], {}, {"a": 1}, [1, [2]], [None]]
CHANGES = [
    lambda a: a[:1],
    lambda a: a[:0],
    lambda a: a[1:],
    lambda a: a[..., 1:],
    lambda a: a[None],
    lambda a: a[::-1],
    lambda a: a.T,
    lambda a: a.ravel(),
    lambda a: np.concatenate([a, a]),
    *(lambda a, factor=factor: a * factor for factor in (0, -1, 1e-30, 1000, 1e11, 1e300, np.nan, 1j)),
    *(lambda a, kind=kind: a.astype(kind) for kind in ("f2", ">f8", "i1", "?", "S", "U", "O")),
]


def spoil_bytes(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        start = rng.randrange(1 + min(len(content), rng.choice([200, len(content)])))
        start = rng.choice([start, start, len(content) - start])
        new, length = rng.choice([(rng.randbytes(1), 1)] * 3 + [(rng.choice(WORDS), rng.randrange(4)), (b"", 2**30)])
        content[start : start + length] = new
    return bytes(content)


def spoil_value(value, rng):
    if isinstance(value, dict) and value and rng.random() < 0.95:
        key = rng.choice(list(value))
        rest = {other: own for other, own in value.items() if other != key}
        return rest if rng.random() < 0.1 else rest | {key: spoil_value(value[key], rng)}
    if isinstance(value, list) and value and isinstance(value[0], dict) and rng.random() < 0.8:
        return [spoil_value(value[0], rng)]
    if np.ndim(value) and np.asarray(value).dtype.kind in "fi" and rng.random() < 0.7:
        return rng.choice(CHANGES)(np.asarray(value))
    return rng.choice(ODD)


def as_array(value):
    return value if isinstance(value, np.ndarray) else np.array(value, None if isinstance(value, str) else object)


def spoil(path, rng):
    """Its bytes, or, in a file that stays well formed, one of its values."""
    file, kind = io.BytesIO(), path.suffix if rng.random() < 0.6 else ""
    if kind == ".npz":
        values = spoil_value(dict(np.load(path)), rng)
        np.savez(file, **{key: as_array(own) for key, own in values.items()} if isinstance(values, dict) else {})
    elif kind == ".npy":
        np.save(file, as_array(spoil_value(np.load(path, allow_pickle=True)[()], rng)))
    elif kind in (".p", ".pkl"):
        (joblib if kind == ".p" else pickle).dump(spoil_value(joblib.load(path), rng), file)
    elif kind == ".json":
        values = spoil_value(json.loads(path.read_text()), rng)
        file.write(json.dumps(values, default=lambda own: own.tolist() if np.ndim(own) else str(own)).encode())
    elif kind == ".pt":
        value = spoil_value(torch.load(path).numpy(), rng)
        numbers = isinstance(value, np.ndarray) and value.dtype.kind in "fibc" and value.dtype.isnative
        torch.save(torch.from_numpy(value.copy()) if numbers else value, file)
    else:
        file.write(spoil_bytes(path.read_bytes(), rng))
    path.write_bytes(file.getvalue())


def write_models(folder, scene):
    """With a vertex for each joint, so that they load in no time."""
    folder.mkdir()
    for name, joints in (("smplh", np.arange(52)), ("smplx", np.r_[:22, 15, 15, 15, 22:52])):
        model = {"J_regressor": sparse.csc_matrix(np.eye(52)[joints]), "v_template": scene.rest}
        for gender in ("male", "neutral"):
            (folder / f"{name}_{gender}.pkl").write_bytes(pickle.dumps(model | {"shapedirs": np.zeros((52, 3, 16))}))


def write_tensor(root, scene):
    rows, (box,) = np.zeros((len(scene.poses), 591), "f4"), scene.items
    rest = UPRIGHT_START.apply(scene.rest - scene.rest[0]) + scene.pelvis[0]
    rows[:, 162:318], rows[:, 318:321], rows[:, 324], rows[:, 386::4] = rest[np.argsort(LINKS)].ravel(), 0.4, 1, 1
    box.save(root / "objects" / "box.obj")
    torch.save(torch.from_numpy(rows), root / "sub1_box_000.pt")


def write_downloads(folder):
    """The folder of each, whose name starts with its source."""
    scene = standing_scene(8)
    for layout, (source, write, name, betas, options) in layouts.EVERY.items():
        write(folder / f"{source} {layout}", name.format(item="box"), scene, np.zeros(betas), **options)
    layouts.omomo(folder / "omomo", {"sub1_box_000": scene})
    layouts.interact(folder / "interact joints" / "omomo", "sub1_box_000", scene, joints=True)
    layouts.save_text(folder / "interact joints" / "test_seq.txt", "sub1_box_000\n")
    layouts.save_text(folder / "behave behave" / "split.json", {"train": [], "test": ["Date01_Sub02_box_lift"]})
    (bundles := folder / "himo himo" / "data" / "processed_2o").mkdir()
    with h5py.File(bundles / "test.h5", "w") as bundle:
        bundle.create_group("S02T001")
    write_tensor(folder / "intermimic", scene)
    for kind in ("ply", "stl", "glb", "off"):
        layouts.arrays(root := folder / f"arrays {kind}", "take", scene, joints=scene.joints(), up="z", floor=0)
        (root / "objects" / "box.obj").unlink()
        scene.items[0].save(root / "objects" / f"box.{kind}")
    for root in (roots := sorted(folder.iterdir())):
        write_models(root / "models", scene)
        layouts.save_text(root / "masses.csv", "object,mass_kg\nbox,1.5\nchair,2\n")
        layouts.save_text(root / "list.txt", "clip,note\nsub1_box_000,fine\n")
        layouts.save_text(root / "a.toml", '[filter]\ntorque = 3.5\n[teachers]\nhands = "full"\nwidths = [8, 8]\n')
    return roots


def outcome(root, workspace):
    """`read`, or the cause of a refusal."""
    try:
        read_names(root / "list.txt")
        as_json(read_settings(root / "a.toml").teachers)
        options = {"body_models": root / "models", "masses": root / "masses.csv", "jobs": 1, "progress": False}
        report = hoirefine.ingest(root.name.split()[0], root, workspace=workspace, **options)
    except HoirefineError:
        return "stopped with a message"
    for fault in report.faults.values():
        assert fault.cause not in ("crashed", "invalid data"), fault.message
        return fault.cause
    for entry in (opened := Workspace(workspace)).artifact("raw").entries.values():
        person, objects = opened.capture(entry).human, opened.capture(entry).objects
        arrays = [person.positions, person.rotations, *(a for o in objects for a in (o.positions, o.mesh.vertices))]
        assert all(np.isfinite(array).all() for array in arrays)
    return "read"


def fuzz(folder, cases, seed=0):
    """Prints each case that goes wrong, then how many had each outcome."""
    roots, outcomes = write_downloads(folder / "downloads"), Counter()
    assert {outcome(root, folder / "sound") for root in roots} == {"read"}
    for case in range(cases):
        root = (rng := random.Random(f"{seed} {case}")).choice(roots)
        files = sorted(path for path in root.rglob("*") if path.is_file())
        files = {(path.parent, path.stem.isdigit() or path.name): path for path in rng.sample(files, len(files))}
        weights = [1 if path.suffix in (".obj", ".csv", ".txt", ".toml") else 4 for path in files.values()]
        sound = (path := rng.choices(list(files.values()), weights)[0]).read_bytes()
        with warnings.catch_warnings(action="ignore"):
            spoil(path, rng)
        faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
        try:
            outcomes[outcome(root, folder / "w")] += 1
        except Exception as error:
            outcomes["wrong"] += 1
            print(case, path.relative_to(root), f"{error!r:.200}", traceback.extract_tb(error.__traceback__)[-1].line)
        path.write_bytes(sound)
        shutil.rmtree(folder / "w", ignore_errors=True)
    print(json.dumps(outcomes))


if __name__ == "__main__":
    faulthandler.enable()
    warnings.simplefilter("error", RuntimeWarning)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    fuzz(Path(sys.argv[1]), *map(int, sys.argv[2:]))
