"""A policy as ONNX, with all that another program needs to know of it."""

import logging
import warnings
from typing import Any

import msgspec
import torch
from torch import Tensor, nn

from hoirefine.errors import HoirefineError
from hoirefine.learning.bodies import body_of
from hoirefine.learning.joints import layout_matrix
from hoirefine.learning.networks import MOST_DEVIATIONS, Policy
from hoirefine.learning.records import KEY, Card
from hoirefine.motion.arrays import FPS
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene, scene_xml


class _Targets(nn.Module):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, observation: Tensor, base: Tensor) -> Tensor:
        return torch.as_tensor(base + self.policy(observation))


def describe(policy: Policy, card: Card) -> dict[str, Any]:
    body, shape = body_of(card), card.shape
    scene = Scene(scene_xml(body, (), ()), body)
    kinematics, parts, start = Kinematics(scene), [], 0
    goals = {f"{name}, {by} ahead": size for by in shape.ahead for name, size in shape.goal.items()}
    for name, size in (shape.state | goals).items():
        parts.append({"name": name, "start": start, "size": size})
        start += size
    gains = kinematics.kp, kinematics.kd, scene.model.actuator_forcerange[:, 1]
    joints, layout = [scene.model.joint(index) for index in kinematics.driven], layout_matrix(scene)
    return {
        "version": card.version,
        "body": card.body,
        "hands": card.hands,
        "control_hz": FPS,
        "actuators": list(shape.units),
        "joints": [joint.name for joint in joints],
        "ranges": [joint.range.tolist() if joint.limited else None for joint in joints],
        **{name: values.tolist() for name, values in zip(("kp", "kd", "max_torque"), gains, strict=True)},
        "links": body.links[1:],
        "layout_of_actuators": None if layout is None else layout.argmax(0).tolist(),
        "key_links": body.key_links,
        "randomised": vars(card.randomised),
        "observation": parts,
        "normalisation": {
            "included": True,
            "mean": policy.normalise.mean.tolist(),
            "spread": policy.normalise.spread.tolist(),
            "limit": MOST_DEVIATIONS,
        },
    }


def as_onnx(policy: Policy, card: Card) -> bytes:
    """It takes `observation` and `base`, and gives `targets`. The description is in its metadata."""
    example = torch.zeros(2, card.shape.inputs), torch.zeros(2, len(card.shape.units))
    batch = {0: torch.export.Dim("batch")}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _Targets(policy).eval(),
                example,
                input_names=["observation", "base"],
                output_names=["targets"],
                dynamic_shapes=(batch, batch),
                verbose=False,
            )
    except ImportError as error:
        raise HoirefineError("Exporting a policy needs ONNX. Run: pip install 'hoirefine[onnx]'") from error
    model = program.model_proto  # type: ignore[union-attr]
    for node in model.graph.node:
        del node.metadata_props[:]  # these hold the paths of this machine
    model.metadata_props.add(key=KEY, value=msgspec.json.encode(describe(policy, card)).decode())
    return bytes(model.SerializeToString())
