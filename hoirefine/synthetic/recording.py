"""A sound capture of any length, in which a person handles a box again and again, each time in another way."""

import numpy as np

from hoirefine.motion.capture import Capture
from hoirefine.synthetic.handling import Script, handle_box

WIDEST_BEARING = 0.22
AHEAD = 0.44


def long_recording(seconds: float, seed: int = 0, name: str = "long_recording") -> Capture:
    """About every five seconds the box is taken, lifted or slid to another place, and let go."""
    rng = np.random.default_rng(seed)
    bend, grip, box = {0.0: 0.0}, {0.0: 0.0}, {0.0: (AHEAD, 0.0, 0.0)}
    now, bearing = 0.1, 0.0
    while now < seconds:
        pace, height = rng.uniform(0.95, 1.3), rng.choice([0, 1, 1]) * rng.uniform(0.12, 0.34)
        start, taken, top, left, end = now + pace * np.array([0.1, 1.1, 2.0, 2.9, 3.9])
        before, bearing = bearing, rng.uniform(0.3, 1) * WIDEST_BEARING * (-1 if bearing > 0 else 1)
        bend |= {now: 0.1, taken - 0.1: 1, taken: 1, top: 1 - 1.6 * height, left: 1, left + 0.1: 1, end: 0.1}
        grip |= {start: 0, taken - 0.1: 1, left + 0.1: 1, end - 0.1: 0}
        box |= {taken: (AHEAD, 0, before), top: (AHEAD - 0.1 * height, height, (before + bearing) / 2)}
        box |= {left: (AHEAD, 0, bearing)}
        now = end + rng.uniform(0.1, 1.0)
    return handle_box(name, Script(seconds, bend, grip, box))
