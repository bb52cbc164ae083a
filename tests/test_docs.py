"""The documentation's examples run, and its links lead somewhere."""

import re
import shutil
import tomllib
from pathlib import Path

import pytest

import hoirefine
from hoirefine.formats.masses import read_masses
from hoirefine.formats.sources import MARKERS
from hoirefine.stages.settings import read_settings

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
    Path("masses.csv").write_text(blocks("datasets/intermimic.md", "csv")[0])
    assert read_masses(Path("masses.csv"))["largebox"] == 6.6
    hoirefine.ingest("intermimic", "clips", masses="masses.csv")
    hoirefine.refine(effort="fast", clips="sub8_*")
    hoirefine.filter()
    for page in ("README.md", "docs/python.md", "docs/export.md"):
        exec("\n".join(blocks(page, "python")), {})
    assert Path("out/sub8_largebox_000/scene.xml").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_exist(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for tables in map(tomllib.loads, blocks(page, "toml")):
        read_settings({name: tables[name] for name in tables.keys() & {"contacts", "refine", "filter"}})


def test_every_reader_has_its_card():
    assert {path.stem for path in ROOT.glob("datasets/*.md")} == set(MARKERS)
