"""A short generated capture of each kind of scene, spoiled as real captures are."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hoirefine.motion.capture import Capture
from hoirefine.synthetic.faults import floating_feet, hands_short, jittering
from hoirefine.synthetic.scenes import hands, round_things, several, whole_body
from hoirefine.synthetic.scenes.staging import Stage

KINDS: dict[str, Callable[[Stage], Capture]] = {
    make.__name__: make
    for make in (
        several.one_in_each_hand,
        several.one_on_another,
        several.stacking,
        several.three_objects,
        several.mop,
        hands.from_table,
        hands.onto_table,
        hands.mid_grasp,
        hands.fingers,
        hands.throwing,
        hands.glitches,
        whole_body.sitting,
        whole_body.sitting_on_nothing,
        whole_body.leaning,
        whole_body.leaning_back,
        whole_body.kicking,
        round_things.ball,
        round_things.rolled_mat,
        round_things.pole,
    )
}


def sound_scene(kind: str, seed: int = 0) -> Capture:
    """With only the fault that is the point of its kind. The seed varies sizes, masses, places and pace."""
    make = KINDS[kind]
    return replace(make(Stage(seed)), name=f"{kind}_{seed}", caption=(make.__doc__ or "").splitlines()[0])


def scene(kind: str, seed: int = 0) -> Capture:
    """The person floats by 2 to 5 cm, the hands are 1 to 3 cm short, and the objects jitter."""
    height, gap, jitter = np.random.default_rng([seed, 1]).uniform([0.02, 0.01, 0.0003], [0.05, 0.03, 0.001])
    return jittering(hands_short(floating_feet(sound_scene(kind, seed), height), gap), jitter, 3 * jitter, seed)
