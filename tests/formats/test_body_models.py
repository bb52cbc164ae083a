import pickle

import numpy as np
import pytest
import smplx
import torch
from published import layouts
from published.models import save_npz
from published.scene import LINKS

from hoirefine.errors import ClipError, ConfigError
from hoirefine.formats.body_models import BodyModels
from hoirefine.formats.take import BodyKind


@pytest.mark.parametrize(("kind", "count"), [("smplh", 10), ("smplx", 16)])
def test_joints_are_those_of_smplxs_forward_pass(download, standing, tmp_path, kind, count):
    random, models = np.random.default_rng(1), download.models
    scene, betas = standing.at(np.arange(6)).with_moving_fingers(), random.normal(0, 0.5, count)
    scene.poses[:, [3, 6, 9, *range(12, 22)]] += random.normal(0, 0.2, (6, 13, 3))
    layouts.arrays(
        download.root, "take", scene, model=kind, gender="male", betas=betas, up="z", floor=0, flat_hand_mean=False
    )
    path = models.folder / "models" / "smplx" / "SMPLX_MALE.npz"
    if kind == "smplh":  # the package cannot read a chumpy pickle, and we must read the one that it can
        path = tmp_path / "smplh" / "SMPLH_MALE.pkl"
        path.parent.mkdir()
        path.write_bytes(pickle.dumps(models.arrays(kind, count, count)))
    model = smplx.create(str(path), kind, gender="male", num_betas=count, use_pca=False, batch_size=6)
    names = ("global_orient", "body_pose", "left_hand_pose", "right_hand_pose", "transl", "betas")
    values = *np.hsplit(scene.flat, [3, 66, 111]), scene.trans, np.tile(betas, (6, 1))
    joints = (
        model(**{name: torch.tensor(v).float() for name, v in zip(names, values, strict=True)}).joints.detach().numpy()
    )
    joints = np.delete(joints, [22, 23, 24], axis=1) if kind == "smplx" else joints
    capture = download.only("arrays", body_models=path.parent)
    assert np.abs(capture.human.positions[:, LINKS] - joints[:, :52]).max() < 1e-5


@pytest.mark.parametrize(
    "place", ["smplh_amass/neutral/model.npz", "a/b/SMPLHV1.2/Neutral/MODEL.NPZ", "SMPLH_NEUTRAL.npz"]
)
def test_any_usual_place_serves(models, tmp_path, monkeypatch, place):
    (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / place).symlink_to(models.folder / "smplh" / "neutral" / "model.npz")
    save_npz(tmp_path / "smplh" / "SMPL_NEUTRAL.npz", {"J_regressor": np.ones((24, 6890))})
    monkeypatch.setenv("HOIREFINE_BODY_MODELS", str(tmp_path))
    assert BodyModels().load(BodyKind("smplh", "neutral", 16)).directions.shape == (52, 3, 16)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (BodyKind("smplh", "female", 10), "SMPLH_female.pkl, from 'Models & Code' at https://mano"),
        (BodyKind("smplh", "male", 16), "smplh/male/model.npz.*SMPLH_male.pkl has 10 shape components"),
        (BodyKind("smplx", "female", 16), "SMPLX_FEMALE.npz, from 'SMPL-X v1.1' at https://smpl-x"),
    ],
)
def test_a_missing_model_is_named_with_where_to_get_it(models, kind, words):
    with pytest.raises(ClipError, match=words):
        BodyModels(models.folder).load(kind)


def test_smplx_1_0_cannot_serve_16_betas(models, tmp_path):
    arrays = models.arrays("smplx", 10, 20)
    save_npz(tmp_path / "SMPLX_MALE.npz", {key: arrays[key] for key in ("J_regressor", "shapedirs", "v_template")})
    assert BodyModels(tmp_path).load(BodyKind("smplx", "male", 10)).joints.shape == (52, 3)
    with pytest.raises(ClipError, match="has 10 shape components, and 16 are needed"):
        BodyModels(tmp_path).load(BodyKind("smplx", "male", 16))
    with pytest.raises(ConfigError, match="no folder"):
        BodyModels(tmp_path / "nowhere")


def test_an_approximate_body_is_never_the_default_and_gives_way_to_the_model(download, standing):
    layouts.behave(download.root, "Date01_Sub01_box", standing, download.models.betas(standing, 10))
    (fault,) = download.ingest("behave", body_models=None).faults.values()
    assert fault.cause == "missing body model" and "--approximate-body" in fault.message
    assert download.only("behave", body_models=None, approximate_body=True).approximate_body
    assert not download.only("behave", approximate_body=True).approximate_body
    assert download.ingest("behave", body_models=None).replaced == []
    assert not download.capture("Date01_Sub01_box").approximate_body
