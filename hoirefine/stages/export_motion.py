"""Export joints and object poses, repaired or as captured, for the InterMimic trainer or as SMPL-X."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from hoirefine.errors import ClipError
from hoirefine.formats import smplx_files, trainer_files
from hoirefine.formats.body_models import BodyModels
from hoirefine.formats.catalog import FILE, Catalog, Names, Row, numbered, open_catalog
from hoirefine.formats.played import as_played
from hoirefine.formats.shapes import Shapes, is_canonical, recorded_shape, smplx_models
from hoirefine.motion.capture import BodyParameters
from hoirefine.motion.rollout import Rollout
from hoirefine.stages.batch import Batch
from hoirefine.stages.settings import last_used
from hoirefine.stages.stretches import is_superseded, origin
from hoirefine.store.disk import sweep
from hoirefine.store.manifest import Artifact, Entry, Fault
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.contacts import infer_zones

LAYOUTS = {"intermimic": trainer_files, "smplx": smplx_files}
SECONDS_PER_FRAME, SECONDS_PER_MESH = 0.0002, 0.1


@dataclass(frozen=True)
class Written:
    """Each written clip's name in the export, and its row of the index, by the clip's id."""

    names: dict[str, str]
    faults: dict[str, Fault]
    removed: list[str]
    rows: dict[str, Row]


def export_motion(
    batch: Batch,
    format: str,
    out: Path,
    artifact: Artifact,
    chosen: list[Entry],
    wanted: list[Entry],
    body_models: Path | str | None,
) -> Written:
    """Every clip of the artifact gets a name, so that exports of captured and of repaired motion agree on them."""
    layout, workspace = LAYOUTS[format], batch.workspace
    catalog = open_catalog(out, format, layout.WRITES)
    names, objects = _name_all(catalog, [*artifact.entries.values(), *(entry for entry in wanted if entry.parent)])
    shapes = None
    if format == "smplx":
        shapes = Shapes(_subject_9(workspace, artifact), smplx_models(BodyModels(body_models)))
    stale = _stale(workspace, catalog, names, chosen, wanted)
    if not wanted and not (out / FILE).exists():
        return Written({}, {}, [], {})
    dropped = [catalog.clips.pop(name).clip for name in stale]
    _make_room(catalog, out, {names[entry.id]: entry for entry in wanted}, stale)

    meshes = {name: mesh for entry in wanted for name, mesh in zip(objects[entry.id], entry.meshes, strict=True)}
    work = {name: partial(_write_object, workspace, format, out, name, mesh) for name, mesh in meshes.items()}
    failed = batch.map("Writing meshes", work, dict.fromkeys(work, SECONDS_PER_MESH))
    faults = {entry.id: fault for entry in wanted for name in objects[entry.id] if (fault := failed[name])}
    wanted = sorted((entry for entry in wanted if entry.id not in faults), key=lambda entry: entry.meshes)
    clips = {e.id: partial(_write_clip, workspace, out, e, names[e.id], objects[e.id], shapes) for e in wanted}
    ends = batch.map("Exporting", clips, {entry.id: entry.frames * SECONDS_PER_FRAME for entry in wanted})
    rows = {clip: end for clip, end in ends.items() if isinstance(end, Row)}
    faults |= {clip: end for clip, end in ends.items() if isinstance(end, Fault)}

    catalog.clips |= {names[clip]: row for clip, row in rows.items()}
    _save(catalog, out)
    return Written({clip: names[clip] for clip in rows}, faults, [clip for clip in dropped if clip not in rows], rows)


def _make_room(catalog: Catalog, out: Path, wanted: dict[str, Entry], stale: list[str]) -> None:
    """Take out the clips that are about to change, and any that a stopped export wrote but did not list."""
    layout = LAYOUTS[catalog.format]
    for name, entry in wanted.items():
        if (row := catalog.clips.get(name)) and (row.checksum, row.fault) != (_source(entry), entry.fault):
            del catalog.clips[name]
    sweep(out)
    for folder in layout.WRITES:
        sweep(out, f"{folder}/**")
    for name in {*stale, *catalog.names["clips"].values()} - catalog.clips.keys() if (out / FILE).exists() else ():
        layout.remove_clip(out, name)
    _save(catalog, out)  # which also marks the folder as an export, so that one which is stopped can be run again


def _save(catalog: Catalog, out: Path) -> None:
    catalog.save(out)
    if catalog.format == "smplx":
        smplx_files.write_splits(out, catalog.clips)


def _source(entry: Entry) -> str | None:
    return origin(entry.attempts[0]) if entry.attempts else entry.mended or entry.capture


def _stale(
    workspace: Workspace, catalog: Catalog, names: dict[str, str], chosen: list[Entry], wanted: list[Entry]
) -> list[str]:
    """Earlier exports of clips that get a new name, or that are no longer kept and still in the workspace."""
    renewed, entries = {entry.id for entry in wanted}, {entry.id: entry for entry in chosen}

    def is_stale(name: str, row: Row) -> bool:
        if row.clip in renewed:
            return names[row.clip] != name
        entry = entries.get(row.parent or row.clip)
        return bool(entry and is_superseded(workspace, entry, row.checksum, stretch=bool(row.parent)))

    return [name for name, row in catalog.clips.items() if is_stale(name, row)]


def _name_all(catalog: Catalog, entries: list[Entry]) -> tuple[dict[str, str], dict[str, list[str]]]:
    """By a clip's id: its name, and the names of its objects. Each mesh is an object of its own."""
    layout, used = LAYOUTS[catalog.format], {}
    clips, subjects, objects = (Names(catalog, kind) for kind in ("clips", "subjects", "objects"))
    for entry in (entry for entry in entries if entry.capture):
        used[entry.id] = [
            objects.claim(f"{entry.source}/{name}/{mesh[:12]}", numbered(layout.object_name(name)))
            for name, mesh in zip(entry.objects, entry.meshes, strict=True)
        ]
        name = clips.given.get(entry.id)
        if name and catalog.format == "intermimic" and name.split("_")[1] != used[entry.id][0]:
            del clips.given[entry.id]  # the trainer finds the mesh by this name, and the mesh has changed
        if entry.parent:
            place = entry.first_frame, entry.first_frame + entry.frames - 1
            clips.claim(entry.id, numbered(layout.STRETCH.format(clips.given[entry.parent], *place), "x"))
        else:
            clips.claim(entry.id, layout.clip_names(entry, used[entry.id], subjects))
    return clips.given, used


def _subject_9(workspace: Workspace, artifact: Artifact) -> BodyParameters | None:
    """The canonical body was built from OMOMO's subject 9."""
    tried = {e.source: e for e in artifact.entries.values() if e.capture and e.subject in ("sub9", "omomo_sub9")}
    for entry in tried.values():
        try:
            capture = workspace.capture(entry)
        except ClipError:
            continue
        if is_canonical(capture) and (shape := recorded_shape(capture)):
            return shape
    return None


def _write_object(workspace: Workspace, format: str, out: Path, name: str, mesh: str) -> None:
    LAYOUTS[format].write_object(out, name, workspace.files.get_mesh(mesh))


def _write_clip(
    workspace: Workspace, out: Path, entry: Entry, name: str, objects: list[str], shapes: Shapes | None
) -> Row:
    capture, first, file = workspace.capture(entry), 0, _source(entry)
    if entry.attempts:
        rollout = workspace.files.get(entry.attempts[0].rollout, Rollout)
        capture, first = as_played(capture, rollout), entry.first_frame + rollout.frames.start
    labels, contacts = capture.source_labels, "measured" if entry.attempts else "the source's"
    if not entry.attempts and (entry.zones or labels is None):
        zones = (
            workspace.zones(entry)
            if entry.zones
            else infer_zones(capture, last_used(workspace, "contacts", ContactConfig))
        )
        labels, contacts = zones.labels, "inferred"
    assert labels is not None and file
    row = Row(
        clip=entry.id,
        source=entry.source,
        subject=entry.subject,
        motion="captured" if not entry.attempts else "repaired" if entry.kept else "failed",
        fault=entry.fault,
        decision=entry.decision,
        checksum=file,
        frames=(first, first + capture.frames - 1),
        objects=objects,
        masses=[item.mass for item in capture.objects],
        mass_assumed=[item.mass_assumed for item in capture.objects],
        supports=len(capture.supports),
        approximate_body=capture.approximate_body,
        contacts=contacts,
        split=capture.split,
        paper_split=capture.paper_split,
        caption=capture.caption,
        notes=entry.notes,
        parent=entry.parent,
    )
    if shapes is None:
        trainer_files.write_clip(out, name, capture, labels)
        return row
    shape, origin = shapes.of(capture)
    smplx_files.write_clip(out, name, capture, labels, row, shape)
    return replace(row, betas=origin)
