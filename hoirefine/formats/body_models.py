"""Find the user's SMPL-H and SMPL-X files, and keep what places the joints."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from hoirefine.errors import ClipError, ConfigError
from hoirefine.formats.faults import WRONG_LAYOUT
from hoirefine.formats.fields import read_fields
from hoirefine.formats.folders import files_within
from hoirefine.formats.smpl import CURL, SMPLH_JOINT, SMPLX_JOINT
from hoirefine.formats.take import GENDERS, BodyKind
from hoirefine.motion.arrays import Array

MISSING = "missing body model"
JOINTS = {"smplh": 52, "smplx": 55}
DEEPEST = 4
# SMPL-X's shape columns are followed by expressions: 300 and 100 in version 1.1, 10 and 10 in 1.0.
SHAPE_COLUMNS = {400: 300, 20: 10}


@dataclass(frozen=True, eq=False)
class BodyModel:
    """Rest joints (52, 3) in the human's order, their change with each beta, and the hands' means and components."""

    joints: Array
    directions: Array
    regressor: csr_array
    hand_means: Array
    hand_components: Array | None

    def rest_joints(self, betas: Array, template: Array | None = None) -> Array:
        """`template` is a subject's own vertices, in place of the model's."""
        if template is not None and len(template) != self.regressor.shape[1]:
            raise ClipError(f"Its template has {len(template)} vertices, not {self.regressor.shape[1]}.", WRONG_LAYOUT)
        mean = self.joints if template is None else self.regressor @ template
        return np.asarray(mean + self.directions[..., : len(betas)] @ betas)


class BodyModels:
    """The files in `folder`, or in `$HOIREFINE_BODY_MODELS`, in any layout that names their gender."""

    def __init__(self, folder: Path | str | None = None) -> None:
        folder = folder or os.environ.get("HOIREFINE_BODY_MODELS")
        self.folder = Path(folder).expanduser().absolute() if folder else None
        if self.folder and not self.folder.is_dir():
            raise ConfigError(f"There is no folder {self.folder} of body models.")

    def load(self, kind: BodyKind) -> BodyModel:
        problems = []
        for path in self._candidates(kind):
            try:
                if model := _load(path, path.stat().st_mtime_ns, kind):
                    return model
            except ClipError as error:
                problems.append(str(error))
        found = f"It is not in {self.folder}." if self.folder else "Name its folder with --body-models."
        raise ClipError(" ".join([_wanted(kind), found, *problems]), MISSING)

    def _candidates(self, kind: BodyKind) -> list[Path]:
        """Ten SMPL-H betas were fitted with the pickles. Otherwise the npz files come first, as they load faster."""
        if not self.folder:
            return []
        first = ".pkl" if kind.model == "smplh" and kind.betas <= 10 else ".npz"
        return sorted(
            (path for path in files_within(self.folder, DEEPEST, ".npz", ".pkl") if _gender(path) == kind.gender),
            key=lambda path: (
                kind.model not in "/".join(path.parts[-3:]).lower(),
                path.suffix.lower() != first,
                len(str(path)),
                path,
            ),
        )


def _gender(path: Path) -> str | None:
    words = re.findall(r"[a-z]+", f"{path.stem} {path.parent.name}".lower())
    return next((word for word in words if word in GENDERS), None)


def _wanted(kind: BodyKind) -> str:
    if kind.model == "smplx":
        return f"It needs SMPLX_{kind.gender.upper()}.npz, from 'SMPL-X v1.1' at https://smpl-x.is.tue.mpg.de."
    if kind.betas <= 10 and kind.gender != "neutral":
        return f"It needs SMPLH_{kind.gender}.pkl, from 'Models & Code' at https://mano.is.tue.mpg.de."
    return f"It needs smplh/{kind.gender}/model.npz, from 'Extended SMPL+H model' at https://mano.is.tue.mpg.de."


@lru_cache(maxsize=16)
def _load(path: Path, version: int, kind: BodyKind) -> BodyModel | None:
    """None if the file holds another model."""
    file = read_fields(path)
    if "J_regressor" not in file or len(regressor := file.array("J_regressor")) != JOINTS[kind.model]:
        return None
    import torch  # takes seconds, and most sources are read without it
    from smplx.lbs import vertices2joints

    vertices = regressor.shape[1]
    directions = file.array("shapedirs", vertices, 3, -1)
    columns: int = directions.shape[-1]
    columns = SHAPE_COLUMNS.get(columns, columns) if kind.model == "smplx" else columns
    if columns < kind.betas:
        raise ClipError(f"{file.where} has {columns} shape components, and {kind.betas} are needed.")
    regressor = regressor[(SMPLX_JOINT if kind.model == "smplx" else np.arange(52))[SMPLH_JOINT]]
    shapes = np.stack([file.array("v_template", vertices, 3), *np.moveaxis(directions[..., : kind.betas], -1, 0)])
    joints = vertices2joints(torch.from_numpy(regressor), torch.from_numpy(shapes)).numpy()
    means, components = CURL.reshape(2, 45), None
    if "hands_componentsl" in file:
        means = np.stack([file.array(f"hands_mean{side}", 45) for side in "lr"])
        components = np.stack([file.array(f"hands_components{side}", -1, 45) for side in "lr"])
    return BodyModel(joints[0], np.moveaxis(joints[1:], 0, -1), csr_array(regressor), means, components)
