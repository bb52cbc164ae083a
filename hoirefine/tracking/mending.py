"""All that is mended in a capture before its contacts are inferred."""

from hoirefine.motion.capture import Capture
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.furniture import with_firm_footing
from hoirefine.tracking.glitches import without_glitches
from hoirefine.tracking.spin import respun
from hoirefine.tracking.supports import with_supports
from hoirefine.tracking.tools import with_joints
from hoirefine.tracking.unflip import unflipped


def mended(capture: Capture, config: ContactConfig) -> Capture:
    """The very same capture if it needs nothing. Otherwise its notes say what was done."""
    # A spin that flips is no glitch, a glitch would hide a joint or a rest, and a table changes who holds what.
    capture = with_joints(without_glitches(respun(unflipped(capture), config), config))
    return with_firm_footing(with_supports(capture, config), config)
