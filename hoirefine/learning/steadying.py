"""Choose a plan's linear feedback by trial. No one style suits every clip, and trying one takes about a second."""

from dataclasses import replace
from itertools import chain, islice, repeat

import numpy as np

from hoirefine.learning.attempts import play, pushes, shaken
from hoirefine.learning.config import Randomisation
from hoirefine.learning.goals import Course, Goals
from hoirefine.learning.guides import transferred
from hoirefine.motion.guide import Feedback, Guide
from hoirefine.motion.rollout import Rollout
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene
from hoirefine.repair.feedback import Steadier, Style
from hoirefine.tracking.limits import Limits

# The planner's own weights; then loose about the place, since a planted foot cannot be moved back; then a firm grip.
FIRST_STYLES = (Style(), Style(0.1, 0.05, 3.0), Style(0.3, 0.2, 2.0, grip=3.0))
STYLES, TRIALS = 10, 8


def _with_feedback(guide: Guide, steadier: Steadier, style: Style) -> Guide:
    shifts, gains = steadier.feedback(style)
    after = [(0, len(guide.qpos) - guide.simulated), (0, 0), (0, 0)]
    padded = Feedback(np.pad(gains.actions, after), np.pad(gains.senses, after))
    return replace(guide, ctrl=guide.ctrl + np.pad(shifts, after[:2]), feedback=padded)


def steadied(
    course: Course, plan: Rollout, old: Scene, new: Scene, limits: Limits, ranges: Randomisation, seed: int
) -> Guide:
    """The guide in the `new` scene, with the feedback under which pushed attempts there last longest.

    Half of the attempts have noise on their targets.
    """
    best, longest, rng = transferred(course.guide, old, new), -1.0, np.random.default_rng(seed)
    if not best.simulated:
        return best
    steadier, pushed = Steadier(Kinematics(old), plan, best.simulated), pushes(seed, 2 * TRIALS, "feedback")
    plain = Goals([replace(course, guide=best)], new.body)
    for style in islice(chain(FIRST_STYLES, map(Style.drawn, repeat(rng))), STYLES):
        guide = transferred(_with_feedback(course.guide, steadier, style), old, new)
        goals = plain.with_bases([replace(course, guide=guide)])
        share = 0.8 * play(goals, goals.base, pushed[:TRIALS], limits, 1, ranges).lasted.mean() / len(goals)
        if share + 0.2 > longest:
            noisy = play(goals, shaken(goals.base, seed), pushed[TRIALS:], limits, 1, ranges)
            share += 0.2 * noisy.lasted.mean() / len(goals)
        if share > longest:
            best, longest = guide, share
        if longest > 0.97:
            break
    return best
