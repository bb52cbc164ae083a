import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from hoirefine.errors import ClipError, ConfigError, WorkspaceError
from hoirefine.formats.intermimic import read_capture
from hoirefine.motion.capture import Capture
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Attempt, Entry
from hoirefine.store.schema import schema
from hoirefine.store.version import FORMAT_VERSION
from hoirefine.store.workspace import Workspace

A, B = Entry("test", "a"), Entry("test", "b")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "w", create=True)


@pytest.fixture
def capture(tensors):
    return read_capture(tensors.add("sub1_box_000"), tensors.mesh)


def flip(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


def test_clips_share_one_mesh_file_and_survive_a_move(workspace, capture, tmp_path):
    names = [workspace.files.put(replace(capture, name=name)) for name in "aab"]
    assert names[0] == names[1] and len(workspace.files.names()) == 3
    moved = Workspace(shutil.move(workspace.path, tmp_path / "moved"))
    first, second = (moved.files.get(name, Capture).objects[0].mesh for name in names[1:])
    assert first is second and (first.vertices == capture.objects[0].mesh.vertices).all()


def test_a_flipped_bit_is_never_read_and_voids_the_result(workspace, capture):
    entry = Entry("test", "a", capture=workspace.files.put(capture))
    workspace.index.put("key", entry)
    assert workspace.index.get("key", Entry) == entry
    flip(workspace.files.path(entry.capture), -100)
    with pytest.raises(ClipError, match="checksum"):
        workspace.read(entry)
    assert workspace.index.get("key", Entry) is None


def test_a_damaged_index_record_counts_as_not_done(workspace):
    workspace.index.put("key", A)
    flip(next(workspace.path.glob("index/*/key")), -3)
    assert workspace.index.get("key", Entry) is None


def test_a_key_covers_every_input_but_not_the_order_of_settings():
    assert result_key("step", {"a": 1, "b": 2}, 0) == result_key("step", {"b": 2, "a": 1}, 0)
    assert len({result_key("step", 1, 0), result_key("step", 1, 1), result_key("other", 1, 0)}) == 3


def test_a_result_has_one_key_whether_it_came_from_a_worker_or_from_the_index():
    attempt = Attempt("rollout", "reference", {}, 0, {})
    assert result_key("step", attempt) == result_key("step", pickle.loads(pickle.dumps(attempt)))


def test_only_a_change_makes_a_new_number(workspace):
    runs = [([A, B], None), ([B, A], None), ([A], None), ([A], {"x": [1, 2]}), ([A], {"x": [1, 2]})]
    names = [workspace.publish("raw", entries, settings=settings).name for entries, settings in runs]
    assert names == ["raw@1", "raw@1", "raw@2", "raw@3", "raw@3"]
    assert list(workspace.artifact("raw@1").entries) == ["test/a", "test/b"]


def test_writers_at_once_each_get_their_own_number(workspace):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: Workspace(workspace.path).publish("raw", [Entry("test", name)]), "abcdefghijkl"))
    assert workspace.names() == [f"raw@{number}" for number in range(1, 13)]
    assert len({name for artifact in workspace.history("raw") for name in artifact.entries}) == 12


def test_a_newer_manifest_is_refused_by_its_version(workspace):
    workspace.publish("raw", [A])
    workspace.manifest_path("raw@2").write_text('{"format_version": 7, "other": []}\n')
    with pytest.raises(WorkspaceError, match=r"raw@2\.jsonl has format version 7"):
        workspace.artifact("raw")


def test_a_wrong_name_lists_the_right_ones(workspace):
    workspace.publish("raw", [A])
    with pytest.raises(ConfigError, match="It has: raw@1"):
        workspace.artifact("raw@2")
    with pytest.raises(WorkspaceError, match="hoirefine refine"):
        workspace.artifact("refined")


def test_the_published_schema_is_the_codes():
    path = Path(__file__).parents[2] / "schemas" / f"format-{FORMAT_VERSION}.json"
    assert path.read_text().strip() == schema(), f"Run: python -m hoirefine.store.schema > schemas/{path.name}"
