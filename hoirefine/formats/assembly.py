"""From a take to its captures."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats.checks import check_stretch
from hoirefine.formats.floor import Floor
from hoirefine.formats.meshes import estimate_mass, size_notes
from hoirefine.formats.posing import ApproximateBody, Body, pose
from hoirefine.formats.take import Motion, Take, Track
from hoirefine.formats.text import folded, tidy
from hoirefine.motion.capture import BodyParameters, Capture, RigidObject
from hoirefine.motion.rotations import to_matrix

REVISION = 2
APPROXIMATE = "Approximate body: the canonical one, scaled to the subject, so joints may be centimetres off"


def assemble(
    source: str, take: Take, motion: Motion, body: Body, floor: Floor, masses: Mapping[str, float]
) -> dict[str, Capture | ClipError]:
    """By clip name. A stretch that fails its checks costs only itself."""
    turn, shift = floor.transform()
    stretches = pose(motion, take.body, body, (turn, shift))
    approximate = motion.approximate or isinstance(body, ApproximateBody)
    transform = np.block([[to_matrix(turn), shift[:, None]], [np.eye(4)[3]]])
    clips: dict[str, Capture | ClipError] = {}
    for number, stretch in enumerate(stretches, 1):
        name = f"{take.name}_part{number}" if len(stretches) > 1 else take.name
        try:
            check_stretch(stretch)
        except ClipError as error:
            clips[name] = error
            continue
        shape = None
        if motion.betas is not None and motion.template is None:
            betas, pelvis = motion.betas.astype("f4"), stretch.rest_pelvis.astype("f4")
            shape = BodyParameters(take.body.model, take.body.gender, betas, None if approximate else pelvis)
        objects = tuple(_rigid(track, stretch.tracks, masses, take.soft) for track in stretch.tracks)
        clips[name] = Capture(
            name=name,
            source=source,
            human=stretch.human,
            objects=objects,
            notes=(*([APPROXIMATE] if approximate else []), *floor.notes, *stretch.notes, *size_notes(objects)),
            body_parameters=shape,
            world_from_source=None if np.allclose(transform, np.eye(4), atol=1e-12) else transform,
            approximate_body=approximate,
            **asdict(take.labels),
        )
    return clips


def _rigid(track: Track, tracks: Sequence[Track], masses: Mapping[str, float], soft: Sequence[str]) -> RigidObject:
    """The mass of a whole is shared among its parts as their estimates are."""
    mass, estimate = masses.get(folded(track.name)), estimate_mass(track.mesh)
    if mass is None and (whole := masses.get(folded(track.part_of))):
        mass = whole * estimate / sum(estimate_mass(part.mesh) for part in tracks if part.part_of == track.part_of)
    return RigidObject(
        name=tidy(track.name),
        mesh=track.mesh,
        mass=mass or estimate,
        positions=track.positions,
        rotations=track.rotations,
        mass_assumed=mass is None,
        soft=folded(track.name) in soft,
        part_of=track.part_of,
    )
