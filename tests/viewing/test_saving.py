"""Pictures and videos, without a screen."""

import json
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image

import hoirefine
from hoirefine.errors import ConfigError
from hoirefine.store.files import Files
from hoirefine.viewing import palette
from hoirefine.viewing.layout import Layout

pytestmark = pytest.mark.usefixtures("graphics")
SIZE = (480, 300)
LAYOUT = Layout(*SIZE, keys=False)


def halves(path, colour):
    """How many pixels of the left and the right pane have this colour, in any shade."""
    scene = np.asarray(Image.open(path).convert("RGB"), float)[LAYOUT.scene_top : LAYOUT.scene_bottom]
    wanted = palette.rgb(colour)[0]
    found = np.abs(scene / scene.sum(-1, keepdims=True) - wanted / wanted.sum()).max(-1) < 0.008
    return [int(half.sum()) for half in np.hsplit(found, 2)]


def test_another_body_with_two_objects_and_a_support(curated, command, tmp_path):
    done = command("view", "c_table", "--save", tmp_path / "new" / "a.PNG", "--size", "480x300", "--json")
    assert json.loads(done.stdout)["clip"] == "test/c_table" and done.stderr == ""
    left, right = halves(tmp_path / "new" / "a.PNG", palette.OBJECT)
    assert left > 200 and right == pytest.approx(left, rel=0.3)
    left, right = halves(tmp_path / "new" / "a.PNG", palette.FORCE)
    assert left == 0 and right > 0


@pytest.mark.parametrize("artifact", ["raw", "contacts@1", "refined"])
def test_any_artifact_opens_and_only_that_clip_is_read(curated, tmp_path, monkeypatch, artifact):
    read, names = Files.read, set()
    monkeypatch.setattr(Files, "read", lambda files, name: names.add(name) or read(files, name))
    summary = hoirefine.view("b_lift", from_=artifact, save=tmp_path / "a.png", frame=50, size=SIZE)
    assert summary.frame == 50 and names and names <= set(curated.artifact("refined").entries["test/b_lift"].files)
    assert sum(halves(tmp_path / "a.png", palette.OBJECT)) > 200
    assert (sum(halves(tmp_path / "a.png", palette.MARK_COLOURS[palette.Mark.MISSED])) > 5) == (artifact != "raw")


def test_a_filtered_clip_opens_without_the_slow_libraries(curated, tmp_path):
    hoirefine.filter(progress=False)
    code = "import sys, hoirefine; hoirefine.view(save='a.png', size=(320, 200)); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout.split()
    assert "open3d" in loaded and not {"scipy", "trimesh", "torch", "av"} & set(loaded)


def test_a_picture_shows_the_failure(curated, tmp_path):
    first, last = hoirefine.filter(progress=False).faults["test/b_lift"].frames
    assert first <= hoirefine.view("b_lift", save=tmp_path / "a.png", size=SIZE, hand="left").frame <= last


@pytest.mark.parametrize(("name", "frames"), [("a.mp4", 20), ("a.gif", 10)])
def test_a_video_plays_the_clip_in_real_time(curated, tmp_path, name, frames):
    hoirefine.view("a_rest", rollout=2, save=tmp_path / name, size=SIZE)
    hoirefine.view("a_rest", rollout=2, save=tmp_path / "first.png", size=SIZE, frame=0)
    with av.open(tmp_path / name) as video:
        seconds, pictures = video.duration / av.time_base, [f.to_ndarray(format="rgb24") for f in video.decode()]
    assert len(pictures) == frames and seconds == pytest.approx(20 / 30, abs=0.05)
    first, last = (np.abs(pictures[i] - np.asarray(Image.open(tmp_path / "first.png"), float)) for i in (0, -1))
    assert first.mean() < 4 and (last > 40).sum() > 2 * (first > 40).sum()
    assert {path.name for path in tmp_path.iterdir()} == {"w", name, "first.png"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"save": "a.avi"}, r"\.png, \.gif, \.mp4"),
        ({"size": (641, 400)}, "even"),
        ({"size": (100_000, 400)}, "3840x2400"),
        ({"frame": 20}, "frames 0 to 19"),
        ({"rollout": 3}, "has 2 rollouts"),
        ({"clip": "a_rets"}, "Nearest: a_rest"),
        ({"clips": "z*"}, "No clip matches"),
    ],
)
def test_a_wrong_call_says_what_would_work(curated, tmp_path, options, message):
    with pytest.raises(ConfigError, match=message):
        hoirefine.view(**({"save": tmp_path / "a.png"} | options))


def test_an_unreadable_clip_says_why(curated, command):
    assert "cut short" in command("view", "e_cut", status=1).stderr
