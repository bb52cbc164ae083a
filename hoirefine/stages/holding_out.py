"""Which clips are kept from the student's training."""

from collections.abc import Sequence
from pathlib import Path

from hoirefine.errors import ConfigError
from hoirefine.stages.grouping import paper_split, subject_of
from hoirefine.store.manifest import Entry

TRAINING = ("", "train")


def _listed(entries: Sequence[Entry], path: Path) -> set[str]:
    try:
        lines = [line.strip().strip(",;\t\"'") for line in path.read_text("utf-8-sig").splitlines()]
    except (OSError, UnicodeError) as error:
        raise ConfigError(
            f"--split is paper, publisher or a UTF-8 list of test clips. Cannot read {path}: {error}"
        ) from error
    ids: dict[str, set[str]] = {}
    for entry in entries:
        for name in (entry.id, entry.name):
            ids.setdefault(name.casefold(), set()).add(entry.id)
    names = [line for line in lines if line and not line.startswith("#")]
    if not names:
        raise ConfigError(f"{path} lists no clips. Give one test clip a line.")
    if unknown := [name for name in names if name.casefold() not in ids]:
        raise ConfigError(
            f"{path} names {unknown[0]!r}, which is no clip here. Give one test clip a line, and no title."
        )
    return {clip for name in names for clip in ids[name.casefold()]}


def held_out(entries: Sequence[Entry], split: Path | str | None, subjects: Sequence[str] | str) -> set[str]:
    """The ids of the test clips. With neither argument, they are those of the paper's split, if any."""
    subjects, found = [subjects] if isinstance(subjects, str) else subjects, set()
    for subject in subjects:
        own = {e.id for e in entries if subject.casefold() in (e.subject.casefold(), subject_of(e).casefold())}
        if not own:
            known = ", ".join(sorted({entry.subject for entry in entries}))
            raise ConfigError(f"No clip is of the subject {subject!r}. Subjects: {known}.")
        found |= own
    if split is None and subjects:
        return found
    if split is None or split == "paper":
        listed = {entry.id for entry in entries if paper_split(entry) not in TRAINING}
    elif split == "publisher":
        listed = {entry.id for entry in entries if entry.split not in TRAINING}
    else:
        listed = _listed(entries, Path(split).expanduser())
    return found | listed
