"""The real window, under Xvfb. Tests press keys, and read the screen."""

import json
import os
import subprocess
import time

import numpy as np
import pytest
from PIL import ImageGrab

import hoirefine
from hoirefine.store.decisions import read_decisions
from hoirefine.viewing import palette
from hoirefine.viewing.layout import BARS_BOTTOM, HEADER, SIZE, Layout

pytestmark = pytest.mark.usefixtures("graphics")
PATIENCE = 30


class Window:
    def __init__(self, command, display, xdotool, *arguments):
        self.command, self.display, self.xdotool, self.layout = command, display, xdotool, Layout(*SIZE)
        self.process = command.start("view", "--json", *arguments, env=os.environ | {"DISPLAY": display})
        self.do("mousemove", 400, 300)
        self.until(lambda: self.count(palette.RULE) > 1000)

    def do(self, *arguments):
        subprocess.run([self.xdotool, *map(str, arguments)], env={"DISPLAY": self.display}, check=True)

    def press(self, *keys, until):
        self.do("key", *keys)
        self.until(until)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.process.poll() is None, self.process.communicate()
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def where(self, colour, rows=slice(None)):
        """Pixels of this colour in any shade, if the rows are the scene's, or else exactly."""
        shot = np.asarray(ImageGrab.grab(xdisplay=self.display), np.float32)[rows] / 255
        wanted = palette.rgb(colour)[0]
        if rows == self.scene:
            shot *= wanted.sum() / shot.sum(-1, keepdims=True).clip(min=1e-3)
        return np.abs(shot - wanted).max(-1) < 0.012

    def count(self, colour, rows=slice(None)):
        return int(self.where(colour, rows).sum())

    @property
    def scene(self):
        return slice(self.layout.scene_top, self.layout.scene_bottom)

    def badge_is(self, colour):
        return self.count(colour, slice(44, 48)) > 60

    def frame(self, frames):
        """By the playhead's foot."""
        row = self.layout.scene_bottom + round((BARS_BOTTOM + 1) * self.layout.scale)
        columns = np.flatnonzero(self.where(palette.INK, slice(row, row + 1))[0, : self.layout.width])
        return self.layout.frame_at(columns.mean(), frames) if len(columns) else None

    def close(self):
        self.do("key", "Escape")
        return json.loads(self.command.finish(self.process).stdout)


@pytest.fixture
def window(curated, command, display, program):
    opened = []
    yield lambda *arguments: opened.append(Window(command, display, program("xdotool"), *arguments)) or opened[-1]
    for each in opened:
        each.process.kill()


def test_keys_and_mouse_move_through_a_clip(window):
    facts, shown = hoirefine.filter(progress=False).faults["test/b_lift"], window("b_lift", "--frame", 10)
    frames, layout = hoirefine.show("b_lift").frames, shown.layout

    def at(frame):
        return lambda: shown.frame(frames) == frame

    shown.until(at(10))
    assert shown.count(palette.FORCE, shown.scene) > 50 and not shown.count(palette.GHOST, shown.scene)
    shown.press("Right", "Right", "Left", "l", "ctrl+k", "bracketleft", until=at(11))
    shown.press("f", until=at(facts.frames[0]))
    missed = shown.where(palette.MARK_COLOURS[palette.Mark.MISSED], shown.scene)
    assert missed[:, :640].sum() > 200 and missed[:, 640:].sum() > 200
    shown.press(
        "h", until=lambda: shown.count(palette.MARK_COLOURS[palette.Mark.MISSED], shown.scene) > 2 * missed.sum()
    )
    shown.press("c", "o", until=lambda: shown.count(palette.GHOST, shown.scene) > 2000)

    before = shown.where(palette.GHOST, shown.scene)
    shown.do("mousedown", 1, "mousemove", 600, 320, "mouseup", 1, "click", 4)
    shown.until(lambda: (shown.where(palette.GHOST, shown.scene) != before).sum() > 3000)
    start, end = (int(layout.frame_x(frame + 0.5, frames)) for frame in (20, 100))
    shown.do("mousemove", start, layout.scene_bottom + 60, "mousedown", 1)
    shown.until(at(20))
    shown.do("mousemove", end, 300, "mouseup", 1)
    shown.until(at(100))

    measures = hoirefine.load("b_lift").rollouts[0].measures
    worst = (measures.body_error + measures.object_error[:, 0]).argmax()
    shown.press("e", until=at(worst))
    shown.press("Up", "space", until=lambda: (shown.frame(frames) or worst) < worst)

    shown.do("key", "space", "e", "search", "--name", "^hoirefine$", "windowsize", 960, 700)
    shown.layout = Layout(960, 700)
    shown.until(at(worst))
    summary = shown.close()
    assert summary["frame"] == worst and summary["frames_per_second"] > 0 and summary["kept"] == []


def test_one_key_keeps_or_rejects_and_the_filter_records_it(window, curated):
    shown = window()
    shown.until(lambda: shown.badge_is(palette.GOOD))
    shown.press("x", until=lambda: shown.badge_is(palette.BAD))
    shown.press("u", until=lambda: shown.badge_is(palette.GOOD))
    assert read_decisions(curated) == {}
    shown.press("x", "r", "k", until=lambda: len(read_decisions(curated)) == 2)
    shown.press("n", until=lambda: shown.badge_is(palette.GOOD))
    shown.press("n", until=lambda: shown.badge_is(palette.FAINT))
    shown.press("k", until=lambda: shown.count(palette.BAD, slice(0, HEADER)) > 20)
    shown.do("key", "p", "p", "p", "t", "k")
    summary = shown.close()
    assert (summary["clip"], summary["rollout"]) == ("test/a_rest", 2)
    assert (summary["kept"], summary["rejected"]) == (["test/b_lift"], ["test/a_rest"])
    assert [clip.capture.name for clip in hoirefine.load_kept()] == ["c_table"]
    assert curated.artifact("filtered").entries["test/b_lift"].kept_by_hand


@pytest.mark.parametrize("variables", [{}, {"DISPLAY": "nonsense"}])
def test_a_missing_display_names_the_cure(curated, command, variables):
    message = command("view", "d_raw", status=1, env=os.environ | variables).stderr
    assert message.startswith("Error: There is no display") and "--save" in message


def test_a_missing_library_or_driver_names_the_cure(curated, command, tmp_path):
    (tmp_path / "libusb-1.0.so.0").touch()
    for variables in ({"LD_LIBRARY_PATH": str(tmp_path)}, {"__EGL_VENDOR_LIBRARY_FILENAMES": os.devnull}):
        message = command("view", "d_raw", "--save", tmp_path / "a.png", status=1, env=os.environ | variables).stderr
        assert "apt-get install" in message and not list(tmp_path.glob("*.png"))
