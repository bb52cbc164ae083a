"""Open3D's classic window, on a screen or without one. Its own camera never moves: scenes arrive ready to draw."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import glfw
import numpy as np

from hoirefine.errors import HoirefineError
from hoirefine.motion.arrays import Array
from hoirefine.viewing import palette
from hoirefine.viewing.layout import FARTHEST, NEAREST, Layout
from hoirefine.viewing.meshes import SQUARE, halves
from hoirefine.viewing.paint import Paint

if TYPE_CHECKING:
    from hoirefine.viewing.controls import Controls

LIBRARIES = "On Debian or Ubuntu: sudo apt-get install libegl1 libgl1 libgl1-mesa-dri libusb-1.0-0"


class DisplayError(HoirefineError):
    """There is nothing to draw on, or nothing to draw with."""


try:
    import open3d
except (ImportError, OSError) as error:
    raise DisplayError(f"Open3D cannot be loaded: {error}. {LIBRARIES}") from error


@contextmanager
def _driver_settings() -> Iterator[None]:
    """Variables that the graphics libraries read as they start. A user's own values win."""
    # In a container or a batch job, Wayland would print a needless error for want of this one.
    wanted = {"XDG_RUNTIME_DIR": os.devnull}
    if not Path("/dev/dri").exists():  # Mesa then draws on the CPU, where smooth edges would treble the work
        wanted["DRI_NO_MSAA"] = "1"
    os.environ.update(added := {name: value for name, value in wanted.items() if name not in os.environ})
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def _has_display() -> bool:
    """Open3D would fall back to a window that nobody sees."""
    with warnings.catch_warnings(action="ignore"):
        found = bool(glfw.init())
        glfw.terminate()
    return found


class Canvas:
    @_driver_settings()
    def __init__(self, width: int, height: int, *, on_screen: bool) -> None:
        if on_screen and not _has_display():
            raise DisplayError(
                "There is no display to open a window on. Write a picture or a video with --save OUT.png, .gif or "
                ".mp4, or log in with `ssh -X`."
            )
        open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
        self._window = open3d.visualization.VisualizerWithKeyCallback()
        if not self._window.create_window("hoirefine", width, height, 0, 0, visible=on_screen):
            raise DisplayError(
                f"OpenGL 3.3 cannot be started. {LIBRARIES}. If they are there, put `xvfb-run` before the command."
            )
        options = self._window.get_render_option()
        options.light_on, options.mesh_show_back_face = False, True
        options.background_color = palette.rgb(palette.PAPER)[0]
        self._window.add_geometry(anchor := open3d.geometry.TriangleMesh.create_box())  # the camera needs some extent
        self._window.remove_geometry(anchor, reset_bounding_box=False)
        self._meshes: dict[str, Any] = {}

    @property
    def size(self) -> tuple[int, int]:
        lens = self._window.get_view_control().convert_to_pinhole_camera_parameters().intrinsic
        return max(lens.width, 160), max(lens.height, 100)

    def aim(self, layout: Layout) -> None:
        view, lens = self._window.get_view_control(), open3d.camera.PinholeCameraParameters()
        centre = layout.width / 2 - 0.5, layout.height / 2 - 0.5
        lens.intrinsic.set_intrinsics(layout.width, layout.height, layout.focal, layout.focal, *centre)
        lens.extrinsic = np.eye(4)
        view.set_constant_z_near(NEAREST)
        view.set_constant_z_far(FARTHEST)
        view.convert_from_pinhole_camera_parameters(lens)

    def paint(self, paint: Paint) -> None:
        mesh = self._mesh("scene", paint.corners)
        mesh.vertex_colors = open3d.utility.Vector3dVector(paint.colours.reshape(-1, 3))

    def paste(self, name: str, picture: Array, left: int, top: int, layout: Layout, layer: int) -> None:
        """A picture (rows, columns, 4), pixel for pixel, in place of the last one of that name."""
        mesh = self._mesh(name, halves(layout.lifted(SQUARE * picture.shape[1::-1] + [left, top], layer)[None]))
        mesh.triangle_uvs = open3d.utility.Vector2dVector(halves(SQUARE[None]).reshape(-1, 2))
        mesh.triangle_material_ids = open3d.utility.IntVector([0, 0])
        mesh.textures = [open3d.geometry.Image(picture)]

    def listen(self, controls: "Controls") -> None:
        """Every key is taken, since Open3D's own would move its camera or write files."""
        window = self._window
        for code in range(glfw.KEY_SPACE, glfw.KEY_LAST + 1):
            window.register_key_action_callback(code, lambda _, *how, code=code: controls.key(code, *how))
        window.register_mouse_button_callback(lambda _, button, action, __: controls.button(button, action))
        window.register_mouse_move_callback(lambda _, x, y: controls.move(x, y))
        window.register_mouse_scroll_callback(lambda _, __, steps: controls.scroll(steps))

    def refresh(self) -> bool:
        """Draw what has changed, and handle keys and mouse. False once the window is closed."""
        return bool(self._window.poll_events())

    def photograph(self) -> Array:
        """Bytes (rows, columns, 3)."""
        shot = np.asarray(self._window.capture_screen_float_buffer(do_render=True))
        return np.asarray(np.multiply(shot, 255.5, out=np.empty(shot.shape, np.uint8), casting="unsafe"))

    def close(self) -> None:
        self._window.clear_geometries()
        self._window.destroy_window()

    def _mesh(self, name: str, corners: Array) -> Any:
        if name not in self._meshes:
            self._meshes[name] = open3d.geometry.TriangleMesh()
            self._window.add_geometry(self._meshes[name], reset_bounding_box=False)
        mesh = self._meshes[name]
        mesh.vertices = open3d.utility.Vector3dVector(corners.reshape(-1, 3))
        mesh.triangles = open3d.utility.Vector3iVector(np.arange(corners.size // 3, dtype=np.int32).reshape(-1, 3))
        self._window.update_geometry(mesh)  # it is read at the next drawing
        return mesh
