"""What a source recorded. Metres, z up, floor at z = 0, 30 Hz, quaternions as w, x, y, z."""

from dataclasses import dataclass
from typing import Annotated

from hoirefine.motion.arrays import Array, Spec


@dataclass(frozen=True, eq=False)
class Mesh:
    """An object's surface in its own frame. It need not be watertight."""

    vertices: Annotated[Array, Spec("vertices 3", "float64", "m", "Vertex positions")]
    faces: Annotated[Array, Spec("faces 3", "int32", "index", "Triangles")]


@dataclass(frozen=True, eq=False)
class Joint:
    """Points that an object shares with the one named `to`. One makes a ball joint, two a hinge, and three a lock."""

    to: str
    pivots: Annotated[Array, Spec("pivots 2 3", "float64", "m", "Each in this object's frame, then in the other's")]


@dataclass(frozen=True, eq=False)
class RigidObject:
    """A moving object. `mass` is in kg; `mass_assumed` says that it was estimated.

    `part_of` names a whole tool. A `firm` object is sat or leant on, and has no cushion under it.
    """

    name: str
    mesh: Mesh
    mass: float
    positions: Annotated[Array, Spec("frames 3", "float64", "m", "World position of the mesh's origin")]
    rotations: Annotated[Array, Spec("frames 4", "float64", "wxyz", "World rotation of the mesh")]
    mass_assumed: bool = False
    soft: bool = False
    part_of: str = ""
    joint: Joint | None = None
    firm: bool = False


@dataclass(frozen=True, eq=False)
class Support:
    """A static box that something rests on, such as a table top."""

    name: str
    centre: Annotated[Array, Spec("3", "float64", "m", "World position of the centre")]
    half_size: Annotated[Array, Spec("3", "float64", "m", "Half of each edge")]
    rotation: Annotated[Array, Spec("4", "float64", "wxyz", "World rotation")]


@dataclass(frozen=True, eq=False)
class Human:
    """The 52 joints in the order of `body.human().links`. At rest x is forward, y left and z up."""

    offsets: Annotated[Array, Spec("52 3", "float32", "m", "Each joint in its parent's frame, for this subject")]
    positions: Annotated[Array, Spec("frames 52 3", "float32", "m", "World joint positions")]
    rotations: Annotated[Array, Spec("frames 52 4", "float32", "wxyz", "World joint rotations")]
    fingers_captured: bool = False


@dataclass(frozen=True, eq=False)
class BodyParameters:
    """The subject's shape in the source's body model, such as `smplh` or `smplx`."""

    model: str
    gender: str
    betas: Annotated[Array, Spec("betas", "float32", "1", "Shape coefficients")]
    rest_pelvis: Annotated[
        Array | None, Spec("3", "float32", "m", "The pelvis of this shape at rest, in the model's frame, if known")
    ] = None


@dataclass(frozen=True, eq=False)
class Capture:
    """One recording. `notes` says what was mended or assumed on the way in.

    `split` is the publisher's, and `paper_split` the InterMimic paper's where that has its own.
    An `approximate_body` is the canonical one, scaled to the subject for want of a body model.
    """

    name: str
    source: str
    subject: str
    human: Human
    objects: tuple[RigidObject, ...]
    supports: tuple[Support, ...] = ()
    source_labels: Annotated[
        Array | None, Spec("frames 52 objects", "int8", "zone", "The source's own contact labels")
    ] = None
    split: str = ""
    caption: str = ""
    origin: str = ""
    notes: tuple[str, ...] = ()
    body_parameters: BodyParameters | None = None
    world_from_source: Annotated[
        Array | None, Spec("4 4", "float64", "m", "The transform applied to the source's world; absent if none was")
    ] = None
    paper_split: str = ""
    approximate_body: bool = False

    @property
    def frames(self) -> int:
        return len(self.human.positions)
