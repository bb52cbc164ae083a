"""Paths and names as people choose them, and archives as a Mac packs them."""

import json
import os
import sys
from dataclasses import replace
from functools import partial
from unicodedata import normalize

import mujoco
import pytest
from published import layouts
from published.scene import standing_scene

import hoirefine
from hoirefine.errors import ClipError, ConfigError
from hoirefine.formats.text import read_names

CLIP, ITEM, SUBJECT = 'Zoë\'s <b>"lift" [1] $x 箱', "Café & 'crème' <i> [2]", "../../Zoë"
APPLE_DOUBLE = b"\0\5\26\7\0\2\0\0Mac OS X        "


def write(root, name, item="box", **keys):
    scene = standing_scene(8)
    scene = scene.with_items(replace(scene.items[0], name=item))
    layouts.arrays(root, name, scene, **{"joints": scene.joints(), "up": "z", "floor": 0} | keys)


def test_odd_names_reach_every_output_and_stay_in_their_folders(tmp_path, command):
    data, workspace, out = (tmp_path / "deep" / "er" / f"{name} é \"[a]'*" for name in ("data", "work", "out"))
    write(data, normalize("NFD", CLIP), normalize("NFD", ITEM), object_names=[ITEM], subject=SUBJECT, split="../../up")
    (data / "masses.csv").write_text(f"object;mass\n{ITEM.upper()};3\n", "utf-8")
    options = {"workspace": workspace, "progress": False, "jobs": 1}
    hoirefine.ingest("arrays", data / "objects" / "..", masses=data / "masses.csv", **options)
    capture = hoirefine.load(CLIP, workspace).capture
    assert (capture.name, capture.subject, capture.objects[0].name, capture.objects[0].mass) == (CLIP, SUBJECT, ITEM, 3)
    hoirefine.refine(clips=CLIP, effort="fast", **options)
    for layout in ("mujoco", "intermimic", "smplx"):
        assert hoirefine.export(layout, out / layout, **options).done == 1
    hoirefine.report(out / "é 'report'.html", **options)
    hoirefine.view(CLIP, workspace=workspace, save=out / "é 'view'.png", size=(640, 360))
    assert mujoco.MjModel.from_xml_path(str(out / "mujoco" / CLIP / "scene.xml")).nq
    assert hoirefine.ingest("interact", out / "smplx", **options).done == 1
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert all({data, workspace, out} & set(path.parents) for path in files)
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "\\u7bb1" in command("show", CLIP, "-w", workspace, encoding="cp1252", env=windows).stdout


@pytest.mark.parametrize("item", ["../box", "a\0b", "x" * 300, ""])
def test_an_object_whose_name_is_no_files_costs_only_its_clip(download, item):
    write(download.root, "good")
    write(download.root, "bad", object_names=[item])
    assert download.causes("arrays") == {"bad": "bad name"}


def test_a_clip_cannot_be_named_after_the_folder_above(download):
    write(download.root, "..")
    assert download.causes("arrays", folder=download.root / "...npz") == {"..": "bad name"}


def test_an_edited_index_does_not_lead_an_export_out_of_its_folder(download, tmp_path):
    write(download.root, "take")
    download.ingest("arrays")
    export = partial(hoirefine.export, "smplx", tmp_path / "out", workspace=download.workspace, from_="raw")
    export()
    text = (index := tmp_path / "out" / "index.json").read_text()
    index.write_text(text, "utf-8-sig", newline="\r\n")
    assert export().done == 1
    index.write_text(text.replace(': "take"', ': "../../take"'))
    with pytest.raises(ConfigError, match="not from an earlier"):
        export()


@pytest.mark.parametrize("source", ["hodome", "imhd", "himo", "interact"])
def test_a_lone_file_of_a_source_with_folders_is_refused(download, source):
    write(download.root, "take")
    with pytest.raises(ClipError, match=f"holds no {source} files"):
        download.ingest(source, folder=download.root / "take.npz")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_in_an_old_windows_archives_encoding(download, tensors, command):
    latin = os.fsdecode("é".encode("cp437"))
    for name in ("good", latin, "cut"):
        write(download.root / latin, name)
    os.truncate(download.root / latin / "cut.npz", 100)
    assert download.causes("arrays") == {"\ufffd": "bad name", "cut": "truncated file"}
    tensors.add("sub1_box_000").rename(tensors.raw / f"sub1_box_{latin}.pt")
    assert download.causes("intermimic", folder=tensors.raw) == {"sub1_box_\ufffd": "bad name"}
    moved = download.workspace.rename(download.workspace.with_name(latin))
    assert str(moved) in json.loads(command("status", "-w", moved, "--json").stdout).values()


@pytest.mark.parametrize("layout", layouts.EVERY)
def test_what_a_mac_adds_to_an_archive_is_passed_over(download, standing, layout):
    source, save, name, betas, options = layouts.EVERY[layout]
    save(download.root, name.format(item="box"), standing, download.models.betas(standing, betas), **options)
    for path in list(download.root.rglob("*")):
        for root in (download.root, download.root / "__MACOSX"):
            twin = (root / path.relative_to(download.root)).with_name(f"._{path.name}")
            twin.parent.mkdir(parents=True, exist_ok=True)
            twin.write_bytes(APPLE_DOUBLE)
    assert download.only(source).frames > 30


@pytest.mark.parametrize(
    "text",
    [
        "sub1_box\nSub2_Café\n",
        '\ufeff# test clips\r\n sub1_box ,,\r\n,,\r\n"sub2_cafe\u0301"',
        "Test clips, March;\nsubject;Clip;note\nsub1;sub1_box;fell, twice\n;;\nsub2;sub2_café\n",
        "sep=,\nclip\nsub1_box\nsub2_café",
    ],
)
def test_lists_as_people_save_them_read_alike(tmp_path, text):
    (tmp_path / "list.txt").write_bytes(text.encode())
    assert read_names(tmp_path / "list.txt") == ["sub1_box", "sub2_café"]


def test_a_list_of_test_clips_that_cannot_be_read_is_not_taken_for_empty(download, standing):
    layouts.interact(download.root / "omomo", "sub1_box_000", standing, joints=True)
    (download.root / "test_seq.txt").write_text("sub1_box_000\n", "utf-16")
    with pytest.raises(ConfigError, match="Save it as UTF-8"):
        download.ingest("interact")
