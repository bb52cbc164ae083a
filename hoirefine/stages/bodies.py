"""Which body plays the clips: the human, or a robot whose text is stored in the workspace."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from hoirefine.errors import ConfigError
from hoirefine.store.manifest import HUMAN, Entry
from hoirefine.store.workspace import Workspace


def choose_body(workspace: Workspace, body: Path | str, mjcf: Path | str | None) -> str | None:
    """The stored file of a robot, and None for the human. Without `mjcf`, it is the latest of that name."""
    name = str(body).casefold()
    if name == HUMAN:
        if mjcf:
            raise ConfigError("--body-file is a robot's MJCF. Say which robot: --body g1, or --body MAP.toml.")
        return None
    if mjcf:
        from hoirefine.physics.robots import load_body

        return workspace.files.put(load_body(str(body), Path(mjcf).expanduser()).text)
    headers = map(workspace.header, workspace.names("refined"))
    known = {header.body.casefold(): header.body_file for header in headers if header.body_file}
    if name not in known:
        raise ConfigError(
            f"--body {body} needs its MJCF: add --body-file FILE.xml. "
            f"Bodies that this workspace knows by name: {', '.join([HUMAN, *known])}."
        )
    workspace.files.read(known[name])  # a damaged one is named before any work
    return known[name]


def latest_body(workspace: Workspace) -> str | None:
    """That of the latest `refine`, which the later commands follow."""
    names = workspace.names("refined")
    return workspace.header(names[-1]).body_file if names else None


def latest_body_name(workspace: Workspace) -> str:
    names = workspace.names("refined")
    return workspace.header(names[-1]).body if names else HUMAN


def played_by(body: str | None, entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """Entries from before `refine`, as inputs for this body."""
    return {name: replace(entry, body=body) for name, entry in entries.items()} if body else dict(entries)
