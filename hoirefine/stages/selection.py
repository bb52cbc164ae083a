"""Which clips a command works on, and which earlier results still hold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches

from hoirefine.errors import ConfigError
from hoirefine.formats.text import tidy
from hoirefine.stages.bodies import latest_body, played_by
from hoirefine.store.manifest import Entry, Stretch
from hoirefine.store.workspace import CLIP_KINDS, Workspace

Clips = Sequence[str] | str | None
PARENTS = {"contacts": ("raw",), "refined": ("contacts",), "filtered": ("contacts", "refined")}


def select(entries: Iterable[Entry], clips: Clips) -> list[Entry]:
    """The entries whose name or `source/name` matches a glob; all of them without globs."""
    entries, globs = list(entries), [tidy(glob) for glob in ([clips] if isinstance(clips, str) else clips or ())]
    for glob in globs:
        if not any(entry.matches([glob]) for entry in entries):
            examples = ", ".join(entry.name for entry in entries[:3])
            raise ConfigError(f"No clip matches {glob!r}. Clips have names such as {examples}.")
    return [entry for entry in entries if not globs or entry.matches(globs)]


def named(entries: Mapping[str, Entry], clip: str) -> Entry:
    """By `source/name`, or by bare name where that is unique. The name of a stretch leads to its clip."""
    clip = tidy(clip)
    found = [entry for entry in entries.values() if clip in (entry.id, entry.name)]
    found = found or [entry for entry in entries.values() if stretch_named(entry, clip)]
    if len(found) > 1:
        raise ConfigError(f"{clip!r} may be {' or '.join(entry.id for entry in found)}. Name the source too.")
    if not found:
        near = get_close_matches(clip, [entry.name for entry in entries.values()], cutoff=0.3)
        raise ConfigError(f"There is no clip {clip!r}." + (f" Nearest: {', '.join(near)}." if near else ""))
    return found[0]


def stretch_named(entry: Entry, name: str) -> Stretch | None:
    return next((each for each in entry.stretches if tidy(name) in (entry.id_of(each), entry.name_of(each))), None)


def spread(entries: Sequence[Entry], sample: int | None) -> list[Entry]:
    """At most `sample` readable clips, taken evenly across objects and subjects."""
    if sample is None:
        return list(entries)
    if sample < 1:
        raise ConfigError(f"sample must be at least 1, got {sample}.")
    readable = sorted((entry for entry in entries if entry.capture), key=lambda e: (e.objects, e.subject, e.id))
    taken = min(sample, len(readable))
    return [readable[(2 * step + 1) * len(readable) // (2 * taken)] for step in range(taken)]


def carried_over(workspace: Workspace, kind: str, inputs: Mapping[str, Entry]) -> dict[str, Entry]:
    """For each clip, the newest outcome in artifacts of a kind that was made from this very input."""
    return {entry.id: entry for _, entry in outcomes(workspace, kind, inputs)}


def outcomes(workspace: Workspace, kind: str, inputs: Mapping[str, Entry]) -> Iterator[tuple[str, Entry]]:
    """Those that are `carried_over`, each with the name of its artifact."""
    if not workspace.names(kind):
        return
    wanted = {name: _input(kind, entry) for name, entry in inputs.items() if _is_ready(kind, entry)}
    history = workspace.history(kind)
    while wanted and (artifact := next(history, None)):
        for name in list(wanted):
            entry = artifact.entries.get(name)
            if entry and _has_outcome(kind, entry) and _input(kind, entry) == wanted[name]:
                yield artifact.name, entry
                del wanted[name]


def current(workspace: Workspace) -> dict[str, Entry]:
    """Every ingested clip, as far as it has come with the latest body. Results of an outdated input are left out."""
    kinds, latest = list(CLIP_KINDS), {name.partition("@")[0]: name for name in workspace.names()}
    if "raw" not in latest:
        return {}
    # An artifact made from the latest of each earlier kind already says all that they say.
    start = 0
    for kind in kinds[1:]:
        needed = {latest.get(parent) for parent in PARENTS[kind]}
        if kind not in latest or set(workspace.header(latest[kind]).parents) != needed:
            break
        start += 1
    entries = dict(workspace.artifact(latest[kinds[start]]).entries)
    for kind in kinds[start + 1 :]:
        entries = played_by(latest_body(workspace), entries) if kind == "refined" else entries
        entries |= carried_over(workspace, kind, entries)
    return entries


def can_be_judged(entry: Entry) -> bool:
    """It has a rollout, or `refine` skipped it by a rule on its capture."""
    return bool(entry.attempts or (entry.fault and entry.fault.rule))


def _is_ready(kind: str, entry: Entry) -> bool:
    return can_be_judged(entry) if kind == "filtered" else bool(entry.capture if kind == "contacts" else entry.zones)


def _has_outcome(kind: str, entry: Entry) -> bool:
    if kind == "teachers":
        return bool(entry.lesson)
    return bool(entry.fault or {"contacts": entry.zones, "refined": entry.attempts, "filtered": entry.kept}[kind])


def _input(kind: str, entry: Entry) -> object:
    if kind == "contacts":
        return entry.capture
    played = entry.capture, entry.mended, entry.zones, entry.body
    return (played, entry.treated_rigid, {each.rollout for each in entry.attempts}) if kind == "filtered" else played
