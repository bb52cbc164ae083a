"""The demo's captures: sound motion, spoiled in the ways that real captures are."""

from dataclasses import replace

from hoirefine.motion.capture import Capture
from hoirefine.synthetic.faults import floating_feet, hands_short, noisy_object, teleported_object
from hoirefine.synthetic.handling import Script, handle_box

LIFT = Script(
    seconds=4.0,
    bend={0.1: 0, 1.1: 1, 1.2: 1, 2.1: 0.45, 3.0: 1, 3.1: 1, 4.0: 0.15},
    grip={0.2: 0, 1.1: 1, 3.1: 1, 3.9: 0},
    box={1.2: (0.44, 0, 0), 2.1: (0.4, 0.34, 0), 3.0: (0.44, 0, 0)},
)
SET_ASIDE = Script(
    seconds=4.0,
    bend={0.1: 0, 1.1: 1, 1.2: 1, 2.1: 0.72, 3.0: 1, 3.1: 1, 4.0: 0.15},
    grip={0.2: 0, 1.1: 1, 3.1: 1, 3.9: 0},
    box={1.2: (0.44, 0, -0.2), 2.1: (0.43, 0.17, 0), 3.0: (0.44, 0, 0.2)},
)
SLIDE = Script(
    seconds=3.4,
    bend={0.1: 0, 1.1: 1, 2.4: 1, 3.4: 0.1},
    grip={0.2: 0, 1.1: 1, 2.4: 1, 3.2: 0},
    box={1.2: (0.44, 0, 0.2), 2.3: (0.44, 0, -0.2)},
)


def demo_captures() -> list[Capture]:
    """Three that can be repaired, then one that cannot. All are generated, and the same every time."""
    spoiled = {
        "Lifts a box, with the feet 5 cm over the floor": floating_feet(handle_box("lift_box", LIFT)),
        "Sets a box aside, with the hands 3 cm short of it": hands_short(handle_box("set_box_aside", SET_ASIDE)),
        "Slides a jittering box, floating and with the hands short of it": noisy_object(
            floating_feet(hands_short(handle_box("slide_box", SLIDE), 0.02), 0.03)
        ),
        "Lifts a box that jumps a metre away in mid-air: beyond repair": teleported_object(
            handle_box("lose_box", LIFT), slice(60, None)
        ),
    }
    return [replace(capture, caption=caption) for caption, capture in spoiled.items()]
