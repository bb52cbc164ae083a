"""What the reader of an SMPL source hands over: takes that are listed at once, and read later in any process."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats.faults import WRONG_LAYOUT, unreadable
from hoirefine.formats.text import refuse_name, tidy
from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Mesh

GENDERS = ("male", "female", "neutral")
MODELS = ("smplh", "smplx")
Y_UP, Y_DOWN, Z_UP = (0.0, 1.0, 0.0), (0.0, -1.0, 0.0), (0.0, 0.0, 1.0)
FPS_RANGE = (5, 1000)
# A beta that changes by less than this moves no joint by a centimetre.
BETA_DRIFT = 0.1


@dataclass(frozen=True)
class BodyKind:
    """Which body model a take's parameters belong to, and how many of its shape components they use."""

    model: str
    gender: str
    betas: int

    def __post_init__(self) -> None:
        for what, value, choices in (("model", self.model, MODELS), ("gender", self.gender, GENDERS)):
            if value not in choices:
                raise ClipError(f"Its {what} is {value!r}, not one of {', '.join(choices)}.", WRONG_LAYOUT)


@dataclass(frozen=True)
class World:
    """What a source says about its world. The rest is found from the motion, pooled over a `session`.

    `up` is exact if the world is `level` or has a `floor`, which is a height along it. A `rough_floor` serves only
    where no foot ever stands still.
    """

    up: tuple[float, ...] | None = None
    floor: float | None = None
    level: bool = False
    session: str = ""
    rough_floor: float | None = None


@dataclass(frozen=True, eq=False)
class Track:
    """An object's poses. Without `frames`, its rows are the person's. `part_of` names the object that it belongs to."""

    name: str
    mesh: Mesh
    positions: Array
    rotations: Array
    frames: Array | None = None
    part_of: str = ""


@dataclass(frozen=True, eq=False)
class Motion:
    """A take in its source's own world. `poses` are (rows, 66) rotation vectors, and `frames` numbers the rows.

    `hands` are (rows, 90) rotation vectors, or fewer principal components, to which `add_hand_mean` applies. Rest
    `bones` (52, 3), the first leading to the pelvis, or posed `joints` (rows, joints, 3) make a body model needless.
    EasyMocap's bodies turn `about_origin`, and others about their pelvis.
    `approximate` says that the joints are from an approximate body.
    """

    poses: Array
    trans: Array
    tracks: tuple[Track, ...]
    fps: float
    hands: Array | None = None
    betas: Array | None = None
    frames: Array | None = None
    add_hand_mean: bool = False
    about_origin: bool = False
    bones: Array | None = None
    joints: Array | None = None
    template: Array | None = None
    approximate: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Labels:
    """What is said about a take, and is passed on to its clips."""

    subject: str
    origin: str
    split: str = ""
    paper_split: str = ""
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Take:
    """One recording, which gaps may split into several clips. `files` and `digest` cover all that `read` depends on.

    `objects` are the names to look masses up by. `bundle` is the name under which a file of many takes is listed
    when it is broken.
    """

    name: str
    read: Callable[[], Motion]
    files: tuple[Path, ...]
    objects: tuple[str, ...]
    body: BodyKind
    world: World
    labels: Labels
    needs_model: bool = True
    soft: tuple[str, ...] = ()
    digest: str = ""
    bundle: str = ""


Listing = dict[str, Take | ClipError]


def add_take(listing: Listing, name: str, make: Callable[[], Take]) -> None:
    """A take that cannot even be listed costs only itself, and not a sound one of its name."""
    name = tidy(name)
    try:
        refuse_name(name, "clip")
        take = make()
    except (ClipError, OSError) as error:
        listing.setdefault(name, error if isinstance(error, ClipError) else unreadable(error))
        return
    labels = Labels(*map(tidy, vars(take.labels).values()))
    take = replace(take, name=name, labels=labels, world=replace(take.world, session=tidy(take.world.session)))
    if isinstance(other := listing.get(name), Take):
        message = f"Two recordings have this name: {other.labels.origin} and {take.labels.origin}. Keep one."
        listing[name] = ClipError(message, "duplicate name")
    else:
        listing[name] = take


def steady(betas: Array) -> Array:
    """The one shape of a take, from betas that may be repeated in each frame."""
    rows = betas.reshape(-1, betas.shape[-1])
    if (drift := np.ptp(rows, axis=0).max()) > BETA_DRIFT:
        message = f"Its betas change by up to {drift:.2f} over the take. Fit the poses again with one shape."
        raise ClipError(message, "drifting betas")
    return np.asarray(np.median(rows, axis=0))
