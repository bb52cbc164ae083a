"""Nothing after the capture assumes one object, one rollout or the human's joints."""

import numpy as np
import pytest
import trimesh
from msgspec.structs import replace

import hoirefine
from hoirefine.judging.judge import judge
from hoirefine.motion.body import human, parse_body
from hoirefine.motion.capture import Capture, Human, Mesh, RigidObject, Support
from hoirefine.motion.clip import Reference
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import WORLD, Trajectory
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.physics.simulator import Simulator
from hoirefine.stages.reading import store_clips
from hoirefine.store.manifest import Attempt
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic.posing import at_rest
from hoirefine.tracking.contacts import ContactConfig, infer_zones

FRAMES, UNTURNED = 12, np.array([1.0, 0, 0, 0])
TOY = parse_body(
    "toy",
    """<mujoco><worldbody><body name="base"><freejoint/><geom type="box" size="0.3 0.3 0.1" pos="0 0 -0.84"/>
      <body name="left" pos="0 0.6 0.4"><joint name="left" axis="0 0 1"/><geom size="0.05"/></body>
      <body name="right" pos="0 -0.6 0.4"><joint name="right" axis="0 0 1"/><geom size="0.05"/></body>
    </body></worldbody></mujoco>""",
    """key_links = ["base"]
    feet = ["left", "right"]
    hands = ["left", "right"]
    follows = { base = "Pelvis", left = "L_Wrist", right = "R_Wrist" }
    drives = [{ joints = ["*"], kp = 10, kd = 1, max_torque = 5 }]""",
)


def two_boxes_and_a_table():
    cube = trimesh.creation.box([0.1] * 3)
    mesh, turns = Mesh(np.array(cube.vertices), np.array(cube.faces, np.int32)), np.tile(UNTURNED, (FRAMES, 1))
    places = {"low": [1.0, 0, 0.05], "high": [1.0, 1, 0.75]}
    boxes = tuple(RigidObject(name, mesh, 0.5, np.tile(place, (FRAMES, 1)), turns) for name, place in places.items())
    table = Support("table", np.array([1, 1, 0.65]), np.array([0.3, 0.3, 0.05]), UNTURNED)
    rest = at_rest(np.tile([0, 0, 0.94], (FRAMES, 1)))
    person = Human(*(array.astype("f4") for array in (rest.offsets, rest.positions, rest.rotations)))
    return Capture("scene", "test", "someone", person, boxes, (table,))


def simulated(capture, body, frames):
    parts = [ConvexParts(item.mesh.vertices, np.zeros(8, np.int32)) for item in capture.objects]
    scene = Scene(scene_xml(body, capture.objects, parts, capture.supports), body)
    simulator, qpos, ctrl = Simulator([scene], [0]), scene.model.qpos0.copy(), np.zeros((frames - 1, 1, scene.model.nu))
    qpos[:3] = capture.human.positions[0, 0]
    qpos[-14:] = np.concatenate([[*item.positions[0], *UNTURNED] for item in capture.objects])
    first, rest = simulator.set_state(qpos[None], np.zeros((1, scene.model.nv))), simulator.rollout(ctrl)
    states = np.vstack([first.qpos, rest.qpos[:, 0]]), np.vstack([first.qvel, rest.qvel[:, 0]])
    return Trajectory(0, "plan", body.name, scene.xml, *states, ctrl[:, 0])


@pytest.mark.parametrize("body", [human(), TOY], ids=lambda body: body.name)
def test_two_objects_a_support_and_two_rollouts_are_stored_simulated_and_judged(tmp_path, body):
    workspace, capture = Workspace(tmp_path, create=True), two_boxes_and_a_table()
    files, zones, attempts = workspace.files, infer_zones(capture, ContactConfig()), []
    for frames in (5, FRAMES):
        trajectory = simulated(capture, body, frames)
        rollout, reference = judge(capture, zones, body, trajectory), Reference(body.name, trajectory.qpos)
        attempts.append(Attempt(files.put(rollout), files.put(reference), {}, frames, {}))
    (entry,) = store_clips(files, "test", "scene", {"scene": capture})
    workspace.publish("refined", [replace(entry, zones=files.put(zones), attempts=tuple(attempts))])

    assert hoirefine.filter(workspace=tmp_path, from_="refined").kept == ["test/scene"]
    (clip,) = hoirefine.load_kept(tmp_path)
    assert [len(rollout.frames) for rollout in clip.rollouts] == [FRAMES, 5]
    best = clip.rollouts[0]
    assert best.link_names == body.links and clip.capture.supports[0].name == "table"
    assert best.object_positions[-1, :, 2] == pytest.approx([0.05, 0.75], abs=0.01)
    assert [WORLD, len(body.links) + 1] in best.contacts.solids.tolist()
    report = hoirefine.export("smplx", tmp_path / "out", workspace=tmp_path, from_="filtered")
    assert report.causes == ({"other body": 1} if body is TOY else {})
