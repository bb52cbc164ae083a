"""OMOMO: joblib bundles of SMPL-X poses with their own bone offsets, at 30 Hz with z up."""

import hashlib
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats import smpl
from hoirefine.formats.faults import WRONG_LAYOUT, refuse_rows
from hoirefine.formats.fields import Fields, opened, read_fields
from hoirefine.formats.folders import matching, near
from hoirefine.formats.meshes import MeshFolder, mesh_centre, mesh_radius, read_mesh
from hoirefine.formats.pickles import Unpickler
from hoirefine.formats.take import Z_UP, BodyKind, Labels, Listing, Motion, Take, Track, World, add_take, steady
from hoirefine.formats.text import tidy
from hoirefine.motion.rotations import rotate

MARKERS = ("*_diffusion_manip_seq_joints24.p",)
TWO_PARTS = ("mop", "vacuum")
TEST_SUBJECTS, PAPER_TEST_SUBJECT = ("sub16", "sub17"), "sub14"
# Each take has its own scale. Radii are rounded to this many metres, so that takes share meshes and convex parts.
SIZE_STEP = 0.001
WOBBLE = 0.01
KEYS = {"seq_name", "gender", "betas", "trans", "root_orient", "pose_body", "rest_offsets", "trans2joint", "obj_rot"}


def find(bundles: list[Path], objects: Path | None) -> Listing:
    listing: Listing = {}
    for bundle in bundles:
        meshes = MeshFolder(objects or near(bundle.parent, "captured_objects"))
        captions = {path.stem: path for path in matching(near(bundle.parent, "omomo_text_anno*"), "**/*.json")}
        sequences, error = _unbundle(bundle)
        if error:
            listing[bundle.stem] = error
        for key, sequence in enumerate(sequences):
            name = f"{bundle.stem}_{key}"
            with suppress(ClipError):
                name = re.sub(r"\W", "_", Fields.of(bundle.name, sequence).text("seq_name")) or name
            add_take(listing, name, partial(_take, bundle, name, sequence, meshes, captions.get(name)))
    return listing


def paper_split(subject: str) -> str:
    return "test" if subject == PAPER_TEST_SUBJECT else "train"


def _unbundle(path: Path) -> tuple[list[Any], ClipError | None]:
    """A bundle that breaks off still gives the sequences before the break."""
    unpickler = None
    try:
        with opened(path) as file:
            unpickler = Unpickler(file)
            return list(unpickler.load().values()), None
    except ClipError as error:
        values = unpickler.finished_values() if unpickler else ()
        return [value for value in values if isinstance(value, dict) and value.keys() >= KEYS], error


def _take(bundle: Path, name: str, sequence: Any, meshes: MeshFolder, text: Path | None) -> Take:
    fields, digest = Fields.of(f"{name} of {bundle.name}", sequence), hashlib.sha256()
    if name.count("_") < 2:
        raise ClipError(f"{fields.where} is not named <subject>_<object>_<take>.", WRONG_LAYOUT)
    subject, item = name.split("_")[:2]
    parts = {item: meshes[f"{item}_cleaned_simplified"]}
    if item in TWO_PARTS:
        parts = {f"{item}_{part}": meshes[f"{item}_cleaned_simplified_{part}"] for part in ("top", "bottom")}
        digest.update(item.encode())  # each part is stored with the name of the whole
    for key, value in sequence.items():
        plain = isinstance(value, np.ndarray) and not value.dtype.hasobject
        digest.update(tidy(str(key)).encode() + (value.tobytes() if plain else repr(value).encode()))
    split, caption = "test" if subject in TEST_SUBJECTS else "train", read_fields(text).text(name, "") if text else ""
    return Take(
        name=name,
        read=partial(_read, fields.where, sequence, item, parts),
        files=tuple(parts.values()),
        objects=(item, *parts),
        body=BodyKind("smplx", fields.text("gender").lower(), 16),
        world=World(Z_UP, floor=0.0),
        labels=Labels(subject, bundle.name, split, paper_split(subject), caption),
        needs_model=False,
        digest=digest.hexdigest(),
        bundle=bundle.stem,
    )


def _read(where: str, sequence: dict[str, Any], item: str, parts: dict[str, Path]) -> Motion:
    fields, bones = Fields.of(where, sequence), np.zeros((52, 3))
    # The last two offsets lead to the middle knuckles, and there are no other finger bones.
    bones[np.r_[: smpl.BODY_JOINTS, 25, 40]] = fields.array("rest_offsets", 24, 3)
    bones[0] = -fields.array("trans2joint", 3)
    prefixes, whole = ("obj", "obj_bottom"), item if len(parts) > 1 else ""
    tracks, wobbles = zip(
        *(_track(fields, *own, whole) for own in zip(prefixes, parts.items(), strict=False)), strict=True
    )
    wobbled = f"Held the object's scale steady, which moves its surface by over {WOBBLE} m"
    return Motion(
        poses=fields.joined(("root_orient", 3), ("pose_body", 63)),
        trans=fields.rows("trans", 3),
        tracks=tracks,
        fps=30,
        betas=steady(fields.array("betas")),
        bones=smpl.with_canonical_hands(bones[smpl.SMPLH_JOINT]),
        notes=(wobbled,) if max(wobbles) > WOBBLE else (),
    )


def _track(fields: Fields, prefix: str, part: tuple[str, Path], whole: str) -> tuple[Track, float]:
    """The mesh is centred first, so that a wobbling scale does not move it. Also how far the wobble goes."""
    name, path = part
    centre, radius = mesh_centre(path), mesh_radius(path)
    rotations = fields.rotations(f"{prefix}_rot")
    trans, scales = np.hsplit(fields.joined((f"{prefix}_trans", 3), (f"{prefix}_scale", 1)), [3])
    refuse_rows(scales <= 0, fields.where, "a scale of zero", "zero frame")
    if len(rotations) != len(trans):
        raise ClipError(f"{fields.where} has {len(rotations)} rotations for {len(trans)} positions.", WRONG_LAYOUT)
    scale = round(float(np.median(scales)) * radius / SIZE_STEP) * SIZE_STEP / radius
    positions = trans + scales * rotate(rotations, np.array(centre))
    track = Track(name, read_mesh(path, centre, scale), positions, rotations, part_of=whole)
    return track, radius * float(np.abs(scales - scale).max())
