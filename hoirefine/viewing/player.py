"""What is being looked at, and all that keys and mouse can do to it. It draws nothing."""

from dataclasses import replace

from hoirefine.errors import ClipError
from hoirefine.motion.arrays import FPS
from hoirefine.viewing.camera import Camera, at_hand, following
from hoirefine.viewing.scenery import Cast, Pane
from hoirefine.viewing.showing import Library, Showing

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)


class Player:
    """`hand` is 0 for the left, 1 for the right, and None for the whole person."""

    clip: int
    rollout: int
    showing: Showing
    playing: bool
    hand: int | None
    _time: float

    def __init__(self, library: Library, clip: int, rollout: int = 0, *, overlaid: bool = False) -> None:
        self.library, self.overlaid = library, overlaid
        self.speed, self.notice, self.closed = 1.0, "", False
        self._open(clip, rollout)

    @property
    def frame(self) -> int:
        return int(self._time)

    @property
    def frames(self) -> int:
        return self.showing.capture.frames

    @property
    def panes(self) -> list[Pane]:
        casts, cameras = self._casts, self._cameras
        if len(casts) == 1 or self.overlaid:
            return [Pane(0, cameras[-1], casts[-1], casts[0] if len(casts) > 1 else None)]
        return [Pane(*each) for each in zip((-1, 1), cameras, casts, strict=True)]

    def pass_time(self, seconds: float) -> None:
        if self.playing:
            self._time = (self._time + seconds * FPS * self.speed) % self.frames

    def toggle_playing(self) -> None:
        self.playing = not self.playing

    def seek(self, frame: int) -> None:
        self._time, self.playing = float(min(max(frame, 0), self.frames - 1)), False

    def change_speed(self, steps: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)]

    def seek_worst(self) -> None:
        self.seek(self.showing.reels[-1].worst_frame)

    def seek_failure(self) -> None:
        """The next, where a clip has several."""
        if starts := [first for first, _ in self.showing.outcome.failures]:
            self.seek(next((first for first in starts if first > self.frame), starts[0]))
        else:
            self.notice = "Nothing fails here."

    def toggle_overlay(self) -> None:
        self.overlaid = not self.overlaid

    def look_at(self, hand: int | None) -> None:
        self.hand, reels = hand, self.showing.reels
        if hand is None:
            cameras = [following(self.showing.capture, reels[0])] * len(reels)
        else:
            cameras = [at_hand(reel, hand, self.frame, self.frames) for reel in reels]
        self._cameras: list[Camera] = [replace(camera, azimuth=cameras[0].azimuth) for camera in cameras]

    def next_hand(self) -> None:
        self.look_at({None: 0, 0: 1, 1: None}[self.hand])

    def move_camera(self, right: float = 0, down: float = 0, nearer: float = 0) -> None:
        for camera in self._cameras:
            camera.orbit(right, down)
            camera.approach(nearer)

    def go(self, step: int, *, rejected: bool = False) -> None:
        """To the next or the previous clip that can be read, round the end of the list."""
        clips = len(self.library)
        for clip in ((self.clip + step * ahead) % clips for ahead in range(1, clips)):
            try:
                if not rejected or self.library.is_rejected(clip):
                    self._open(clip, 0)
                    if rejected and self.showing.outcome.failures:
                        self.seek_failure()
                    return
            except ClipError as error:
                self.notice = f"Passed over a clip: {error}"
        self.notice = self.notice or f"There is no other {'rejected ' if rejected else ''}clip."

    def next_rollout(self) -> None:
        if self.showing.rollouts < 2:
            self.notice = "This clip has no other rollout."
            return
        moment = self._time, self.playing
        self._open(self.clip, (self.rollout + 1) % self.showing.rollouts)
        self._time, self.playing = moment

    def decide(self, keep: bool | None) -> None:
        self.showing = replace(self.showing, outcome=self.library.decide(self.clip, self.rollout, keep, self.frame))

    def close(self) -> None:
        self.closed = True

    def _open(self, clip: int, rollout: int) -> None:
        self.showing = self.library.open(clip, rollout)
        self.clip, self.rollout, self._time, self.playing = clip, rollout, 0.0, True
        self._casts = [Cast(self.showing.capture, reel) for reel in self.showing.reels]
        self.look_at(None)
