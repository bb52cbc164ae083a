import shutil

import pytest
from published.models import Models
from published.scene import benchmark_scene, standing_scene

import hoirefine
from hoirefine.store.workspace import Workspace

CLIP = "sub2_largetable_000"


@pytest.fixture(scope="session")
def real(shared):
    return benchmark_scene(shared / "data" / "omomo", CLIP)


@pytest.fixture(scope="session")
def standing():
    return standing_scene()


@pytest.fixture(scope="session")
def models(tmp_path_factory, standing, shared_if_any):
    """Model files that hold the standing scene's body, and the real one's."""
    scenes = [standing, *([benchmark_scene(shared_if_any / "data" / "omomo", CLIP)] if shared_if_any else [])]
    folder = tmp_path_factory.mktemp("models")
    yield Models(scenes).save(folder)
    shutil.rmtree(folder)


class Download:
    """A folder to write a source's files in, and a workspace to ingest them into."""

    def __init__(self, path, models):
        self.root, self.workspace, self.models = path / "download", path / "w", models
        self.root.mkdir()

    def ingest(self, source, **options):
        options = {"folder": self.root, "body_models": self.models.folder, "progress": False} | options
        return hoirefine.ingest(source, workspace=self.workspace, **options)

    def capture(self, name):
        return hoirefine.load(name, self.workspace).capture

    def only(self, source, **options):
        report = self.ingest(source, **options)
        assert (report.faults, report.done) == ({}, 1)
        (entry,) = Workspace(self.workspace).artifact("raw").entries.values()
        return self.capture(entry.id)

    def causes(self, source, **options):
        return {name.partition("/")[2]: fault.cause for name, fault in self.ingest(source, **options).faults.items()}


@pytest.fixture
def download(tmp_path, models):
    return Download(tmp_path, models)
