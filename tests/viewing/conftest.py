"""A workspace whose rollouts only hold a pose, so that no test here depends on how well the planner does."""

import os
import shutil
import subprocess
from ctypes.util import find_library
from dataclasses import asdict, replace

import msgspec
import mujoco
import numpy as np
import pytest
import trimesh

import hoirefine
from hoirefine.judging.judge import judge
from hoirefine.motion.body import human, parse_body
from hoirefine.motion.capture import Capture, Mesh, RigidObject, Support
from hoirefine.motion.clip import Reference
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import Trajectory
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.stages.bodies import played_by
from hoirefine.store.manifest import Attempt, Entry, Fault
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic.demo import LIFT
from hoirefine.synthetic.faults import floating_feet, hands_short
from hoirefine.synthetic.handling import handle_box
from hoirefine.synthetic.posing import as_stored, at_rest
from hoirefine.tracking import summary

FRAMES, UPRIGHT = 20, np.array([1.0, 0, 0, 0])
CAPTION = '=cmd|"/c calc"!A1 </script><img src=x onerror="document.title=1"> <!-- & Zoë,\n"quoted"'
ROBOT = parse_body(
    "robot",
    """<mujoco><worldbody><body name="base"><freejoint/><geom type="box" size=".3 .3 .1" pos="0 0 -.84"/>
      <body name="mast"><geom type="capsule" size=".1" fromto="0 0 -.7 0 0 .4"/></body>
      <body name="claw_l" pos="0 .75 .45"><joint name="claw_l"/><geom type="sphere" size=".06"/></body>
      <body name="claw_r" pos="0 -.75 .45"><joint name="claw_r"/><geom type="sphere" size=".06"/></body>
    </body></worldbody></mujoco>""",
    """key_links = ["base"]\nfeet = ["base", "mast"]\nhands = ["claw_l", "claw_r"]\n
    follows = { base = "Pelvis", mast = "Chest", claw_l = "L_Wrist", claw_r = "R_Wrist" }
    drives = [{ joints = ["*"], kp = 10, kd = 1, max_torque = 5 }]""",
)


def cube(name, position):
    shape = trimesh.creation.box([0.2] * 3)
    mesh = Mesh(np.array(shape.vertices), np.array(shape.faces, np.int32))
    return RigidObject(name, mesh, 1.0, np.tile(position, (FRAMES, 1)), np.tile(UPRIGHT, (FRAMES, 1)))


def captures():
    person = as_stored(at_rest(np.tile([0, 0, 0.94], (FRAMES, 1))))
    rest = Capture("a_rest", "test", "ann", person, (cube("box", (0.8, 0, 0.1)),))
    lift = replace(floating_feet(hands_short(handle_box("b_lift", LIFT))), source="test", subject="ann")
    table = Support("table", np.array([0.9, 0.6, 0.25]), np.array([0.2, 0.2, 0.25]), UPRIGHT)
    objects = cube("<b>crate</b>", (0.8, -0.5, 0.1)), cube("@tin", (0.9, 0.6, 0.6))
    crowded = replace(rest, name="c_table", subject="-bob", objects=objects, supports=(table,), caption=CAPTION)
    return [rest, lift, crowded, replace(rest, name="d_raw", subject="cy", approximate_body=True)]


def holding_still(workspace, entry, body, states, seed=0):
    """The entry with one more attempt, in which the body keeps its rest pose."""
    capture, zones = workspace.capture(entry), workspace.zones(entry)
    hulls = [ConvexParts(item.mesh.vertices, np.zeros(len(item.mesh.vertices), np.int32)) for item in capture.objects]
    scene = Scene(scene_xml(body, capture.objects, hulls, capture.supports), body)
    data, rows = mujoco.MjData(scene.model), []
    data.qpos[:3] = 0.001 * seed, 0, 0.94
    data.qpos[-7 * len(hulls) :] = np.ravel([[*item.positions[0], *item.rotations[0]] for item in capture.objects])
    for _ in range(states):
        rows.append((data.qpos.copy(), data.qvel.copy()))
        mujoco.mj_step(scene.model, data, scene.substeps)
    qpos, qvel = map(np.array, zip(*rows, strict=True))
    trajectory = Trajectory(0, "test", body.name, scene.xml, qpos, qvel, np.zeros((states - 1, scene.model.nu)))
    rollout = judge(capture, zones, body, trajectory)
    files = workspace.files.put(rollout), workspace.files.put(Reference(body.name, qpos))
    attempt = Attempt(*files, {}, seed, asdict(summary.after(capture, rollout, body)))
    figures = asdict(summary.before(capture, zones))
    return msgspec.structs.replace(entry, attempts=(*entry.attempts, attempt), figures=figures)


@pytest.fixture(scope="session")
def curated_once(tmp_path_factory):
    """`a_rest` and `c_table` pass, `b_lift` fails and ends early, `d_raw` is not refined, `e_cut` unreadable."""
    workspace = Workspace(tmp_path_factory.mktemp("curated") / "w", create=True)
    files, entries = workspace.files, [Entry("test", "e_cut", fault=Fault("unreadable file", "It is cut short."))]
    for c in captures():
        names, meshes = zip(*((item.name, files.put_mesh(item.mesh)) for item in c.objects), strict=True)
        known = {"objects": names, "meshes": meshes, "frames": c.frames, "approximate_body": c.approximate_body}
        entries.append(Entry(c.source, c.name, subject=c.subject, capture=files.put(c), **known))
    workspace.publish("raw", entries)
    hoirefine.contacts(workspace=workspace.path, jobs=1)
    contacts = workspace.artifact("contacts")
    rest, lift, table, *others = contacts.entries.values()
    rest = holding_still(workspace, holding_still(workspace, rest, human(), FRAMES), human(), 8)
    refined = rest, holding_still(workspace, lift, human(), 60), holding_still(workspace, table, human(), FRAMES)
    workspace.publish("refined", [*refined, *others], [contacts], {"effort": "none"}, 7)
    return workspace.path


@pytest.fixture
def curated(curated_once, tmp_path, monkeypatch):
    """A copy, as the default workspace, on a machine without a screen."""
    monkeypatch.setenv("HOIREFINE_WORKSPACE", str(tmp_path / "w"))
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    return Workspace(shutil.copytree(curated_once, tmp_path / "w"))


@pytest.fixture
def by_robot(curated):
    """The latest artifact has `c_table` as a robot plays it."""
    contacts, file = curated.artifact("contacts"), curated.files.put(ROBOT.text)
    entries = played_by(file, contacts.entries)
    entries["test/c_table"] = holding_still(curated, entries["test/c_table"], ROBOT, FRAMES)
    curated.publish("refined", entries.values(), [contacts])
    return curated


@pytest.fixture
def repair_again(curated):
    """Gives `a_rest` another rollout in place of its old ones."""

    def repair():
        refined = curated.artifact("refined")
        rest, *others = refined.entries.values()
        rest = holding_still(curated, msgspec.structs.replace(rest, attempts=()), human(), FRAMES, seed=1)
        curated.publish("refined", [rest, *others], [curated.artifact("contacts")])

    return repair


def lacking(what):
    """CI has to have it all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}: run `bash .ci/packages`")


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or lacking(name)


@pytest.fixture(scope="session")
def graphics():
    if missing := [name for name in ("EGL", "GL", "usb-1.0") if not find_library(name)]:
        lacking(f"lib{missing[0]}")


@pytest.fixture(scope="session")
def display(program, graphics):
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()
