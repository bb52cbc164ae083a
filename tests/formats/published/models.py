"""Body model files with the real keys and shapes, whose betas give chosen skeletons."""

import pickle
import sys
import types
from unittest.mock import patch

import numpy as np
from scipy import sparse

from published.scene import PARENTS

SIZES = {"smplh": (6890, 13776), "smplx": (10475, 20908)}
FACE = [22, 22, 22]


class Models:
    """One model of each kind and gender, in which `betas(scene, count)` gives each of the scenes' skeletons."""

    def __init__(self, scenes):
        self.rests = {scene.subject: scene.rest for scene in scenes}
        self.random = np.random.default_rng(0)
        self._betas = self.random.normal(size=(len(self.rests), 20))
        self.hand_means = self.random.normal(0, 0.2, (2, 45))
        self.hand_components = self.random.normal(0, 0.2, (2, 45, 45))

    def betas(self, scene, count):
        return self._betas[list(self.rests).index(scene.subject), :count].astype("f4")

    def arrays(self, kind, count, columns, *, hands=True):
        """`count` of the file's `columns` shape components are in use."""
        rests, parents = np.stack(list(self.rests.values())), np.array(PARENTS)
        if kind == "smplx":
            rests = np.insert(rests, FACE, rests[:, [15]], axis=1)
            parents = np.insert(np.where(parents >= 22, parents + 3, parents), FACE, 15)
        joints, (vertices, faces), betas = len(parents), SIZES[kind], self._betas[:, :count]
        mean, directions = rests.mean(0), self.random.normal(0, 0.004, (count, joints * 3))
        directions += np.linalg.pinv(betas) @ ((rests - mean).reshape(len(rests), -1) - betas @ directions)
        own = np.arange(vertices) % joints
        weights = np.eye(joints)[own]
        regressor, skin = weights.T / weights.sum(0)[:, None], self.random.normal(0, 0.03, (vertices, 3))
        shapedirs = np.full((vertices, 3, columns), 0.01, "f4")
        shapedirs[..., :count] = directions.T.reshape(joints, 3, count)[own]
        arrays = {
            "v_template": mean[own] + skin - (regressor @ skin)[own],
            "f": self.random.integers(vertices, size=(faces, 3)).astype("u4"),
            "shapedirs": shapedirs,
            "posedirs": np.zeros((vertices, 3, 9 * (joints - 1)), "f4"),
            "J_regressor": regressor,
            "weights": weights,
            "kintree_table": np.stack([parents, np.arange(joints)]).astype("u4"),
        }
        for index, side in enumerate("lr" if hands else ""):
            arrays |= {
                f"hands_mean{side}": self.hand_means[index],
                f"hands_components{side}": self.hand_components[index],
            }
        if kind == "smplx":
            arrays |= {"lmk_faces_idx": np.arange(51), "lmk_bary_coords": np.full((51, 3), 1 / 3)}
        return arrays

    def save(self, folder):
        """As the downloads unpack. SMPL-X's genders differ in the number of betas that tests use them with."""
        save_npz(folder / "smplh" / "neutral" / "model.npz", self.arrays("smplh", 16, 16, hands=False))
        save_chumpy(folder / "mano_v1_2" / "models" / "SMPLH_male.pkl", self.arrays("smplh", 10, 10))
        save_npz(folder / "models" / "smplx" / "SMPLX_NEUTRAL.npz", self.arrays("smplx", 10, 400))
        save_npz(folder / "models" / "smplx" / "SMPLX_MALE.npz", self.arrays("smplx", 16, 400))
        self.folder = folder
        return self


def save_npz(path, arrays):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, **arrays)


def save_chumpy(path, arrays):
    """With the classes and state of the original pickles."""
    modules = {name: types.ModuleType(name) for name in ("chumpy", "chumpy.ch", "chumpy.reordering")}
    node = modules["chumpy.ch"].Ch = type("Ch", (), {"__module__": "chumpy.ch"})
    select = modules["chumpy.reordering"].Select = type("Select", (), {"__module__": "chumpy.reordering"})
    template, every, chosen = node(), node(), select()
    vars(template).update(x=arrays["v_template"], _dirty_vars=set(), _itr=None)
    vars(every).update(x=arrays["shapedirs"].ravel()[::-1], _dirty_vars={"x"})
    vars(chosen).update(a=every, idxs=np.arange(every.x.size)[::-1], preferred_shape=arrays["shapedirs"].shape)
    changed = {"v_template": template, "shapedirs": chosen, "J_regressor": sparse.csc_matrix(arrays["J_regressor"])}
    path.parent.mkdir(parents=True, exist_ok=True)
    with patch.dict(sys.modules, modules):
        path.write_bytes(pickle.dumps(arrays | changed | {"bs_style": "lbs"}, protocol=2))
