"""The documentation's examples run, and its links lead somewhere."""

import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from published.scene import standing_scene

import hoirefine
from hoirefine.formats.masses import read_masses
from hoirefine.formats.sources import MARKERS, behave, hodome
from hoirefine.stages.settings import TABLES, read_settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("datasets/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_python_examples_run(tensors, refined_once, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HOIREFINE_WORKSPACE", raising=False)
    shutil.copytree(refined_once, "hoirefine-data")
    tensors.add_mesh("largebox")
    tensors.add("sub8_largebox_000")
    tensors.raw.rename("clips")
    tensors.objects.rename("objects")
    Path("masses.csv").write_text(blocks("docs/ingest.md", "csv")[0])
    assert read_masses(Path("masses.csv"))["largebox"] == 6.6
    hoirefine.ingest("intermimic", "clips", masses="masses.csv")
    hoirefine.refine(effort="fast", clips="sub8_*")
    hoirefine.filter()
    for page in ("README.md", "docs/python.md", "docs/export.md", "docs/repair.md", "docs/scenes.md"):
        exec("\n".join(blocks(page, "python")), {})
    assert Path("out/sub8_largebox_000/scene.xml").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_exist(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for tables in map(tomllib.loads, blocks(page, "toml")):
        read_settings({name: tables[name] for name in tables.keys() & TABLES.keys()})


def test_every_reader_has_its_card():
    assert {path.stem for path in ROOT.glob("datasets/*.md")} == set(MARKERS)
    cards = {source: (ROOT / "datasets" / f"{source}.md").read_text() for source in MARKERS}
    assert all("**Real files.**" in card for card in cards.values())
    for source, soft in (("behave", behave.SOFT), ("hodome", hodome.SOFT)):
        assert f"| Soft | {', '.join(soft)}" in cards[source]


def test_the_arrays_example_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene = standing_scene()
    (box,) = scene.items
    box.save(Path("mine/objects/box.obj"))
    moving = {"object_rotations": box.rotations.as_rotvec()[:, None], "object_positions": box.positions[:, None]}
    exec(
        blocks("datasets/arrays.md", "python")[0],
        {"poses": scene.flat, "trans": scene.trans, "betas": np.zeros(10)} | moving,
    )
    report = hoirefine.ingest("arrays", "mine", approximate_body=True, workspace="w")
    assert report.approximate_body == ["arrays/anna_lift"]


@pytest.mark.parametrize("step", ["teachers", "student"])
def test_the_settings_shown_for_learning_are_the_defaults(step):
    assert read_settings(tomllib.loads(blocks(f"docs/{step}.md", "toml")[0])) == read_settings(None)
