"""An object's collision shape."""

from dataclasses import dataclass
from typing import Annotated

from hoirefine.motion.arrays import Array, Spec


@dataclass(frozen=True, eq=False)
class ConvexParts:
    """Convex hulls, in the mesh's frame, whose union stands for the object."""

    vertices: Annotated[Array, Spec("hull_vertices 3", "float64", "m", "The vertices of all hulls")]
    part: Annotated[Array, Spec("hull_vertices", "int32", "index", "The hull of each vertex")]

    @property
    def hulls(self) -> list[Array]:
        return [self.vertices[self.part == index] for index in range(self.part.max() + 1)]
