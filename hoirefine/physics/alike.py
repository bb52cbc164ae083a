"""What scenes need in common to share a batch."""

from collections.abc import Sequence

from hoirefine.errors import ConfigError
from hoirefine.physics.scene import Scene


def require_alike(scenes: Sequence[Scene]) -> None:
    if len({(scene.body.links, len(scene.objects), scene.model.nu) for scene in scenes}) != 1:
        raise ConfigError("The scenes of one simulator need the same body and the same number of objects.")
