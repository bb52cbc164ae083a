"""Infer which parts should touch which object, as the artifact `contacts`."""

from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.selection import Clips, carried_over, select
from hoirefine.stages.settings import Config, as_json, last_used, read_settings
from hoirefine.stages.summary import Summary, tally
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Artifact, Entry
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.contacts import REVISION, infer_zones
from hoirefine.tracking.mending import mended

SECONDS_PER_FRAME = 0.001


def contacts(
    *,
    workspace: Path | str | None = None,
    from_: str | None = None,
    clips: Clips = None,
    config: Config = None,
    jobs: int | None = None,
    ray: str | None = None,
    progress: bool = True,
) -> Summary:
    """Label each frame, body part and object as promote, neutral or penalize. Other clips' zones carry over."""
    settings = read_settings(config).contacts or ContactConfig()
    batch = Batch(Workspace(workspace), jobs, progress=progress, ray=ray)
    raw = batch.workspace.artifact(from_ or "raw", ["raw"])
    chosen = select(raw.entries.values(), clips)
    artifact, computed = _infer(batch, raw, chosen, settings)
    entries = [artifact.entries[entry.id] for entry in chosen]
    return msgspec.convert(tally(artifact.name, entries, (e for e in entries if e.zones), computed), Summary)


def update_contacts(
    batch: Batch, raw: Artifact, chosen: list[Entry], settings: ContactConfig | None, *, renew: bool = False
) -> Artifact:
    """Without `settings`, only clips that lack zones are done, with the last settings, so no repair is outdated.

    With `renew`, so are those whose zones are from an earlier revision.
    """
    workspace = batch.workspace
    if settings is None:
        settings = last_used(workspace, "contacts", ContactConfig)
        earlier = carried_over(workspace, "contacts", raw.entries).values()
        intact = [entry for entry in earlier if entry.zones and workspace.files.has(*entry.files)]
        finished = {entry.id for entry in (_of_this_revision(workspace, intact) if renew else intact)}
        chosen = [entry for entry in chosen if entry.id not in finished]
    return _infer(batch, raw, chosen, settings)[0]


def _key(entry: Entry, settings: dict[str, Any]) -> str:
    return result_key("zones", REVISION, entry.capture, settings)


def _of_this_revision(workspace: Workspace, entries: list[Entry]) -> list[Entry]:
    """Those that the index has, under any of the settings that were used."""
    headers = map(workspace.header, reversed(workspace.names("contacts")))
    used = [as_json(each) for each in dict.fromkeys(msgspec.convert(made.settings, ContactConfig) for made in headers)]
    return [entry for entry in entries if any(workspace.index.get(_key(entry, each), Entry) == entry for each in used)]


def _infer(batch: Batch, raw: Artifact, chosen: list[Entry], settings: ContactConfig) -> tuple[Artifact, int]:
    workspace, plain = batch.workspace, as_json(settings)

    def task(entry: Entry) -> Task[Entry]:
        work = partial(_add_zones, workspace, entry, settings)
        return Task(_key(entry, plain), work, entry.frames * SECONDS_PER_FRAME)

    inferred, computed = batch.update("Contacts", [entry for entry in chosen if entry.capture], task)
    with workspace.lock():
        entries = raw.entries | carried_over(workspace, "contacts", raw.entries) | inferred
        return workspace.publish("contacts", entries.values(), [raw], plain), computed


def _add_zones(workspace: Workspace, entry: Entry, settings: ContactConfig) -> Entry:
    """The capture is mended here, so that `raw` stays what the source gave."""
    files, raw = workspace.files, workspace.capture(entry)
    if (capture := mended(raw, settings)) is not raw:
        entry = replace(entry, mended=files.put(capture), notes=capture.notes)
    return replace(entry, zones=files.put(infer_zones(capture, settings)))
