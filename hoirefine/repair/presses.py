"""Where the chosen grasps touch their objects in each frame, and how hard."""

from collections.abc import Sequence

import numpy as np

from hoirefine.physics.kinematics import Kinematics
from hoirefine.repair.goal import Presses
from hoirefine.repair.grasps import Hold, grip_wrenches

PRESSING_GAP = 0.01  # metres


def presses_of(kinematics: Kinematics, holds: Sequence[Hold], frames: int) -> Presses:
    shape = frames, kinematics.model.nbody
    pads, spots, normals = np.zeros((3, *shape, 3))
    presses = Presses(np.zeros(shape, int), pads, spots, normals, np.zeros((*shape, 6)))
    for hold in holds:
        fits, fit, where = hold.fits, hold.choice, np.ix_(np.array(hold.frames), kinematics.hands[hold.side])
        presses.items[where], presses.pads[where] = kinematics.scene.objects[hold.item], fits.pads[fit]
        presses.spots[where] = fits.points[fit]
        presses.normals[where] = fits.normals[fit] * (fits.gaps[fit] < PRESSING_GAP)[:, None]
    for item in sorted({hold.item for hold in holds}):
        own = [hold for hold in holds if hold.item == item]
        for links, wrenches in zip(kinematics.hands, grip_wrenches(own, own[0].loads).swapaxes(0, 1), strict=False):
            presses.wrenches[:, links] += wrenches
    return presses
