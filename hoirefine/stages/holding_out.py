"""Which clips are kept from the student's training."""

from collections.abc import Sequence
from pathlib import Path

from hoirefine.errors import ConfigError
from hoirefine.formats.text import folded, read_names
from hoirefine.stages.grouping import paper_split, subject_of
from hoirefine.store.manifest import Entry

TRAINING = ("", "train")


def _listed(entries: Sequence[Entry], path: Path) -> set[str]:
    """To name a stretch is to name its whole clip."""
    if not path.is_file():
        raise ConfigError(f"--split is paper, publisher or a list of test clips. There is no file {path}.")
    ids: dict[str, set[str]] = {}
    for entry in entries:
        stretches = (name for each in entry.stretches for name in (entry.id_of(each), entry.name_of(each)))
        for name in (entry.id, entry.name, *stretches):
            ids.setdefault(folded(name), set()).add(entry.id)
    if not (names := read_names(path)):
        raise ConfigError(f"{path} lists no clips. Give one test clip a line.")
    if unknown := [name for name in names if name not in ids]:
        raise ConfigError(f"{path} names {unknown[0]!r}, which is no clip here. Give one test clip a line.")
    return {clip for name in names for clip in ids[name]}


def held_out(entries: Sequence[Entry], split: Path | str | None, subjects: Sequence[str] | str) -> set[str]:
    """The ids of the test clips. With neither argument, they are those of the paper's split, if any."""
    subjects, found = [subjects] if isinstance(subjects, str) else subjects, set()
    for subject in subjects:
        own = {e.id for e in entries if folded(subject) in (folded(e.subject), folded(subject_of(e)))}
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
