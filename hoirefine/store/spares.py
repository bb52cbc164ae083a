"""A sealed second copy of each small file that no command could make again: manifests and decisions."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hoirefine.errors import WorkspaceError
from hoirefine.store.disk import read_sealed, sealed, set_aside, write_atomically


@dataclass(frozen=True)
class Spares:
    """`restored` says what was wrong with each file that was put back. Unless `quiet`, that is also logged."""

    root: Path
    quiet: bool = False
    restored: dict[Path, str] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.root / "spare"

    def path(self, original: Path) -> Path:
        return self.folder / original.name

    def get(self, original: Path) -> bytes | None:
        return read_sealed(self.path(original))

    def put(self, original: Path, content: bytes) -> None:
        write_atomically(self.path(original), sealed(content), root=self.root)

    def renew(self, original: Path, content: bytes) -> None:
        """Bring the copy up to date with sound content, if the disk takes it."""
        if (spare := self.get(original)) == content:
            return
        was_damaged, outcome = spare is None and self.path(original).exists(), "It cannot be written here"
        with suppress(WorkspaceError):
            self.put(original, content)
            outcome = "It has been copied anew"
        if was_damaged:
            self.note(self.path(original), f"{self.path(original)} was damaged. {outcome}, and nothing is lost.")

    def restore(self, original: Path, content: bytes, advice: str = "") -> None:
        """Where that cannot be written, readers go on with `content`."""
        problem, outcome = (
            "damaged" if original.exists() else "missing",
            "It is read from a copy until it can be written",
        )
        with suppress(WorkspaceError):
            if advice:
                set_aside(original)
            write_atomically(original, content, root=self.root)
            outcome = "It has been restored"
        self.note(original, f"{original} was {problem}. {outcome}, and nothing is lost. {advice}".strip())

    def note(self, path: Path, message: str) -> None:
        if path not in self.restored and not self.quiet:
            import logging

            logging.getLogger("hoirefine").warning(message)
        self.restored[path] = message
