"""The manifests of a workspace, by name. A damaged one is restored, and no number is given twice."""

import re
from contextlib import suppress
from pathlib import Path

from hoirefine.errors import WorkspaceError
from hoirefine.store.disk import DAMAGED_END, read_if_there, require_in_place, set_aside, write_atomically
from hoirefine.store.manifest import Artifact, Header, decode_header, decode_manifest, is_sound, refuse_if_newer
from hoirefine.store.spares import Spares

ARTIFACT_NAME = re.compile(r"([a-z]+)@([0-9]+)")
# The kinds of artifact, in order, and the command that makes each.
COMMANDS = {
    "raw": "ingest",
    "contacts": "contacts",
    "refined": "refine",
    "teachers": "refine --teachers N",
    "filtered": "filter",
    "student": "distill",
}


def kind_of(name: str) -> str:
    return name.partition("@")[0]


class LostManifestError(WorkspaceError):
    """It is damaged and has no sound copy."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        return (
            f"{self.path} is damaged and has no sound copy, so it is given up. Run the command that made it again, "
            "with the same options: it reuses the finished clips, and takes the next number."
        )


class Artifacts:
    """The part of a workspace that is under `artifacts/`."""

    def __init__(self, spares: Spares) -> None:
        self.spares, self._folder = spares, spares.root / "artifacts"

    def manifest_path(self, name: str) -> Path:
        return self._folder / f"{name}.jsonl"

    def names(self, kind: str | None = None) -> list[str]:
        """Those of one kind or of all, each kind oldest first."""
        return _ordered({*self._folder.glob("*.jsonl"), *self.spares.folder.glob("*.jsonl")}, kind)

    def lost(self) -> list[str]:
        """Those that were given up, and are still the last of their kind."""
        every = _ordered({*self._folder.glob("*@*"), *self.spares.folder.glob("*@*")}, None)
        last, sound = {kind_of(name): name for name in every}, set(self.names())
        return [name for name in last.values() if name not in sound]

    def _next_name(self, kind: str) -> str:
        used = _ordered({*self._folder.glob(f"{kind}@*"), *self.spares.folder.glob(f"{kind}@*")}, kind)
        return f"{kind}@{int(used[-1].partition('@')[2]) + 1 if used else 1}"

    def header(self, name: str) -> Header:
        """Quick however many clips follow: a first line that its copy bears out needs no checksum."""
        path = self.manifest_path(name)
        with suppress(OSError), path.open("rb") as file, self.spares.path(path).open("rb") as spare:
            spare.readline()
            if (line := file.readline()) and line == spare.readline():
                return decode_header(line, path)
        return decode_header(self.manifest_text(name), path)

    def manifest(self, name: str) -> Artifact:
        return decode_manifest(self.manifest_text(name), self.manifest_path(name))

    def manifest_text(self, name: str) -> bytes:
        path = self.manifest_path(name)
        if (content := read_if_there(path)) and is_sound(content):
            return content
        if spare := self.spares.get(path):
            self.spares.restore(path, spare)
            return spare
        require_in_place(self.spares.root)
        if content is None and not self.spares.path(path).exists():
            raise WorkspaceError(f"{name} has just been pruned. Run the command again.")
        refuse_if_newer(content or b"", path)
        set_aside(self.spares.path(path))
        set_aside(path)  # and so its number stays taken
        raise LostManifestError(path)

    def remains(self, name: str) -> bytes:
        """What is left of one that is lost."""
        return read_if_there(self.manifest_path(name).with_suffix(DAMAGED_END)) or b""

    def _write_manifest(self, name: str, content: bytes) -> None:
        write_atomically(self.manifest_path(name), content, root=self.spares.root)
        self.spares.put(self.manifest_path(name), content)


def _ordered(paths: set[Path], kind: str | None) -> list[str]:
    order = {name: rank for rank, name in enumerate(COMMANDS)}
    found = (ARTIFACT_NAME.fullmatch(stem) for stem in {path.stem for path in paths})
    matches = [match for match in found if match and kind in (None, match[1])]
    return [m[0] for m in sorted(matches, key=lambda m: (order.get(m[1], len(order)), m[1], int(m[2])))]
