"""The latest results of every body, and the artifacts in which they are."""

from collections import defaultdict
from collections.abc import Mapping

from hoirefine.stages.bodies import played_by
from hoirefine.stages.selection import outcomes
from hoirefine.store.manifest import Entry
from hoirefine.store.workspace import Workspace


def standing(workspace: Workspace) -> dict[str, list[Entry]]:
    """By artifact, the entries that a command may still use. Mostly that is the latest of each kind, but not always."""
    found: dict[str, list[Entry]] = defaultdict(list)

    def carried(kind: str, inputs: Mapping[str, Entry]) -> dict[str, Entry]:
        later = dict(inputs)
        for name, entry in outcomes(workspace, kind, inputs):
            found[name].append(entry)
            later[entry.id] = entry
        return later

    if raw := workspace.latest("raw"):
        found[raw.name] += raw.entries.values()
    zoned = carried("contacts", raw.entries if raw else {})
    for body in dict.fromkeys(workspace.header(name).body_file for name in workspace.names("refined")):
        inputs = played_by(body, zoned)
        carried("filtered", carried("refined", inputs))
        carried("teachers", inputs | _taught_stretches(workspace, inputs))
    for name in {workspace.header(name).body_file: name for name in workspace.names("student")}.values():
        found[name] += (entry for entry in workspace.manifest(name).entries.values() if entry.lesson)
    return found


def _taught_stretches(workspace: Workspace, clips: Mapping[str, Entry]) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for artifact in workspace.history("teachers"):
        for entry in artifact.entries.values():
            if entry.lesson and entry.parent and (now := clips.get(entry.parent)):
                then = artifact.entries[entry.parent]
                if (then.capture, then.mended, then.zones, then.body) == (now.capture, now.mended, now.zones, now.body):
                    found.setdefault(entry.id, entry)
    return found
