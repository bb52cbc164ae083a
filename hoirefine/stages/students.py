"""Find a student's weights."""

from pathlib import Path

from hoirefine.errors import ConfigError, WorkspaceError
from hoirefine.learning.bodies import require_body
from hoirefine.learning.records import Card, read_card
from hoirefine.store.artifacts import ARTIFACT_NAME
from hoirefine.store.version import MARKER
from hoirefine.store.workspace import Workspace


def find_student(workspace: Workspace | Path | str | None, student: Path | str | None) -> tuple[Path, Card]:
    """`student` is a file of weights, another workspace, an artifact such as `student@2`, or None for the latest."""
    name, path = str(student or "student"), Path(student or "").expanduser()
    if student and (path / MARKER).is_file():
        workspace, name = path, "student"
    if name == "student" or ARTIFACT_NAME.fullmatch(name):
        opened = workspace if isinstance(workspace, Workspace) else Workspace(workspace)
        lessons = (entry.lesson for entry in opened.artifact(name, ["student"]).entries.values() if entry.lesson)
        if not (lesson := next(lessons, None)):
            raise WorkspaceError(f"{name} has no weights. Run `hoirefine distill`.")
        path = opened.files.checked_path(lesson.weights)
    if not path.is_file():
        raise ConfigError(f"{path} is no student. Name its .safetensors file, or the workspace that has it.")
    if (card := read_card(path)).role != "student":
        raise ConfigError(f"{path} is a {card.role}, which plays only the clips that it was trained on.")
    return path, card


def body_file_for(workspace: Workspace, card: Card) -> str | None:
    """The stored file of the student's robot. Clips that were refined only for other bodies are refused."""
    refined = [workspace.header(name).body_file for name in workspace.names("refined")]
    own = workspace.files.put(card.robot) if card.robot else None
    if refined and own not in refined:
        require_body(card, workspace.files.get_body(refined[-1]))
    return own
