"""Repair real clips on a robot, and score the exports in stock MuJoCo against the robot's own file.

    python benchmarks/robot.py DATA g1.xml [--body g1] [--clips '*box*'] [--mass 0.6] [--effort EFFORT] [--seed N]

A clip is complete if the filter keeps all of it, it replays from its first state alone, the joints stay in their
ranges and torques, and the object's mean error against the capture is under 10 cm and 25 degrees.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

import hoirefine
from hoirefine.physics.robots import load_body

COLUMNS = {"cm": 10, "degrees": 25, "drift": 1e-6, "past range": 1e-9, "of torque": 1 + 1e-9, "self mm": 10}


def replay(folder, original, body):
    """Object poses, and the worst drift, overtravel, share of a torque limit and overlap of two links."""
    model, stored = mujoco.MjModel.from_xml_path(str(folder / "scene.xml")), np.load(folder / "rollout.npz")
    data, joints = mujoco.MjData(model), [original.joint(index) for index in range(1, original.njnt)]
    at, dofs = (np.array([getattr(model.joint(j.name), name)[0] for j in joints]) for name in ("qposadr", "dofadr"))
    torques = np.array([body.drive(joint.name).max_torque for joint in joints])
    ranges = np.array([joint.range if joint.limited else (-np.inf, np.inf) for joint in joints]).T
    data.qpos[:], data.qvel[:] = stored["qpos"][0], stored["qvel"][0]
    poses, worst = [data.joint("object").qpos.copy()], np.zeros(4)
    for data.ctrl[:], expected in zip(stored["ctrl"], stored["qpos"][1:], strict=True):
        for _ in range(round(1 / 30 / model.opt.timestep)):
            mujoco.mj_step(model, data)
            own = (model.body_rootid[model.geom_bodyid[data.contact.geom]] == 1).all(1)
            past = np.abs(data.qpos[at] - data.qpos[at].clip(*ranges)).max()
            share = np.abs(data.qfrc_actuator[dofs] / torques).max()
            worst = np.maximum(worst, [0, past, share, -1000 * data.contact.dist[own].min(initial=0)])
        worst[0] = max(worst[0], np.abs(data.qpos - expected).max())
        poses.append(data.joint("object").qpos.copy())
    return np.array(poses), worst


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("mjcf", type=Path)
    parser.add_argument("--body", default="g1")
    parser.add_argument("--clips", action="append")
    parser.add_argument("--mass", type=float, default=0.6)
    parser.add_argument("--effort", default="default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the workspace, which is otherwise removed")
    args = parser.parse_args()
    original, body = mujoco.MjModel.from_xml_path(str(args.mjcf)), load_body(args.body, args.mjcf)
    with TemporaryDirectory() as scratch:
        masses, out, workspace = Path(scratch, "masses.csv"), Path(scratch, "out"), args.keep or Path(scratch, "w")
        names = [folder.name for folder in (args.data / "objects").iterdir()]
        masses.write_text("object,mass_kg\n" + "".join(f"{name},{args.mass}\n" for name in names))
        given = {"objects": args.data / "objects", "masses": masses, "clips": args.clips or "*box*"}
        hoirefine.ingest("intermimic", args.data / "raw", workspace=workspace, **given)
        start = time.monotonic()
        run = hoirefine.refine(
            workspace=workspace, body=args.body, body_file=args.mjcf, effort=args.effort, seed=args.seed
        )
        seconds = time.monotonic() - start - run.convex_seconds
        folders = hoirefine.export("mujoco", out, workspace=workspace).exported
        print(f"{'':24}", *(f"{title:>10}" for title in COLUMNS))
        complete = []
        for clip in run.kept:
            item = hoirefine.load(clip, workspace, from_="raw").capture.objects[0]
            poses, worst = replay(out / folders[clip], original, body)
            played, captured = (Rotation.from_quat(q, scalar_first=True) for q in (poses[:, 3:], item.rotations))
            shift = np.linalg.norm(poses[:, :3] - item.positions, axis=1)
            row = np.r_[100 * shift.mean(), np.degrees((played * captured.inv()).magnitude()).mean(), worst]
            complete += [row] * bool((row < list(COLUMNS.values())).all())
            print(f"{folders[clip]:24}", *(f"{value:10.3g}" for value in row))
        for clip, fault in run.faults.items():
            print(f"{clip}: {fault.message}")
        print(f"{len(complete)} of {run.clips} complete, in {seconds:.0f} s for {run.motion_seconds:.0f} s of motion")
        if complete:
            print("their mean object error: {:.1f} cm, {:.1f} degrees".format(*np.mean(complete, axis=0)))


if __name__ == "__main__":
    main()
