"""Which clips each teacher gets."""

from collections import defaultdict
from collections.abc import Iterable

from hoirefine.errors import ConfigError
from hoirefine.formats.sources import omomo
from hoirefine.stages.wording import count
from hoirefine.store.manifest import Entry

Group = list[Entry]


def subject_of(entry: Entry) -> str:
    return f"{entry.source}/{entry.subject}"


def paper_split(entry: Entry) -> str:
    """InterMimic's tensors carry no split, and are named after OMOMO's subjects."""
    return (
        entry.paper_split or entry.split or (omomo.paper_split(entry.subject) if entry.source == "intermimic" else "")
    )


def _frames(entries: Iterable[Entry]) -> int:
    return sum(entry.frames for entry in entries)


def _shared_out(subjects: list[Group], teachers: int) -> list[Group]:
    groups: list[Group] = [[] for _ in range(teachers)]
    for subject in sorted(subjects, key=_frames, reverse=True):
        min(groups, key=_frames).extend(subject)
    return groups


def group_clips(entries: Iterable[Entry], teachers: int) -> dict[str, Group]:
    """At most `teachers` groups of about equal length, by name. None mixes sources or splits.

    A subject's clips stay together, unless they lie in several splits.
    """
    kinds: dict[tuple[str, str, str], dict[str, Group]] = defaultdict(lambda: defaultdict(list))
    for entry in sorted(entries, key=lambda entry: entry.id):
        kinds[entry.source, entry.split, paper_split(entry)][entry.subject].append(entry)
    if teachers < len(kinds):
        raise ConfigError(
            f"These clips need at least {count(len(kinds), 'teacher')}, since none mixes sources or splits. "
            "Raise --teachers, or narrow --clips."
        )
    shares = dict.fromkeys(kinds, 1)
    for _ in range(min(teachers, sum(map(len, kinds.values()))) - len(kinds)):
        crowded = [kind for kind in kinds if shares[kind] < len(kinds[kind])]
        shares[max(crowded, key=lambda kind: sum(map(_frames, kinds[kind].values())) / shares[kind])] += 1
    named = {}
    for kind, subjects in kinds.items():
        source, *splits = kind
        for group in _shared_out(list(subjects.values()), shares[kind]):
            name = f"{source}/{'+'.join(sorted({entry.subject or 'unknown' for entry in group}))}"
            named[f"{name} ({', '.join(splits)})" if name in named else name] = sorted(group, key=lambda e: e.id)
    return dict(sorted(named.items()))
