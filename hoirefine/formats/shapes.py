"""SMPL-X shapes for exported motion."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats import smpl
from hoirefine.formats.body_models import BodyModel, BodyModels
from hoirefine.formats.take import GENDERS, BodyKind
from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import BodyParameters, Capture
from hoirefine.motion.rotations import unrotate

BETAS = 16
# Joints do not tell every beta. A beta of 1 costs as much as this many metres of error in one joint.
BETA_COST = 0.0003
# The joints whose place does not depend on how the fingers rest.
RIGID = np.delete(np.arange(52), np.delete(smpl.FINGERS, np.s_[::3], axis=1))
SAME_BODY = 0.002
NONE = "none"


@dataclass(frozen=True, eq=False)
class Shapes:
    """`canonical` is a recorded shape that has the canonical body's bones. `models` are the user's, by gender."""

    canonical: BodyParameters | None
    models: Mapping[str, BodyModel]

    def of(self, capture: Capture) -> tuple[BodyParameters | None, str]:
        """The shape that has this capture's bones, and where it is from."""
        if own := recorded_shape(capture):
            return own, "the source's"
        if self.canonical and is_canonical(capture):
            return self.canonical, "OMOMO subject 9's"
        fits = [_fit(gender, model, capture.human.offsets) for gender, model in self.models.items()]
        if not fits:
            return None, NONE
        error, shape = min(fits, key=lambda fit: fit[0])
        return shape, f"fitted, with joints up to {1000 * error:.0f} mm off at rest"


def smplx_models(folder: BodyModels) -> dict[str, BodyModel]:
    models = {}
    for gender in GENDERS:
        with suppress(ClipError):
            models[gender] = folder.load(BodyKind("smplx", gender, BETAS))
    return models


def recorded_shape(capture: Capture) -> BodyParameters | None:
    shape = capture.body_parameters
    return shape if shape and shape.model == "smplx" and shape.rest_pelvis is not None else None


def is_canonical(capture: Capture) -> bool:
    body = np.delete(np.arange(52), smpl.FINGERS)[1:]
    return bool(np.abs(capture.human.offsets - human().offsets)[body].max() < SAME_BODY)


def _fit(gender: str, model: BodyModel, offsets: Array) -> tuple[float, BodyParameters]:
    """Rest joints are linear in the betas."""
    wanted = smpl.chained(unrotate(smpl.HUMAN_FROM_SMPL, offsets.astype(float)))
    misfit = ((wanted - wanted[0]) - (model.joints - model.joints[0]))[RIGID]
    directions = (model.directions - model.directions[0])[RIGID]
    matrix = np.vstack([directions.reshape(-1, BETAS), BETA_COST * np.eye(BETAS)])
    betas = np.linalg.lstsq(matrix, np.r_[misfit.ravel(), np.zeros(BETAS)])[0]
    shape = BodyParameters("smplx", gender, betas.astype("f4"), model.rest_joints(betas)[0].astype("f4"))
    return float(np.linalg.norm(directions @ betas - misfit, axis=-1).max()), shape
