"""Words for the notes on what was mended."""

from hoirefine.motion.arrays import Array
from hoirefine.tracking.stretches import stretches

MOST_RUNS = 6


def frames_text(flags: Array) -> str:
    """Such as `frames 3, 10 to 12`. A long list is cut short."""
    runs = [f"{run[0]} to {run[-1]}" if len(run) > 1 else f"{run[0]}" for run in stretches(flags)]
    more = f" and more, {flags.sum()} in all" if len(runs) > MOST_RUNS else ""
    return f"frame{'s' if flags.sum() > 1 else ''} {', '.join(runs[:MOST_RUNS])}{more}"
