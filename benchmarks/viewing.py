"""Time the viewer under Xvfb, with software rendering, and the report in headless Chromium.

    python benchmarks/viewing.py WORKSPACE [--clips 6000]

WORKSPACE has been refined and filtered. It is enlarged in a temporary copy, as in workspace.py.
`bash .ci/packages` installs what this needs.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from PIL import ImageGrab
from selenium import webdriver
from workspace import enlarge, measure

import hoirefine
from hoirefine.store.workspace import Workspace

HOIREFINE = str(Path(sys.executable).with_name("hoirefine"))
PLAYING_SECONDS = 6
FLAGS = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
ACTIONS = {
    "sort by E_o": "document.querySelector('[data-column=e_o_after_cm]').click()",
    "open a clip": "document.querySelector('tbody tr').click()",
    "next clip": "document.getElementById('next').click()",
    "type a filter": "const box = document.getElementById('search'); box.value = 'clip_1'; box.oninput()",
}


def play(label: str, display: str, workspace: Path, clip: str) -> None:
    """From the command to the first picture on the screen, and then the frames drawn in a second."""
    variables, start = os.environ | {"DISPLAY": display, "LIBGL_ALWAYS_SOFTWARE": "1"}, time.monotonic()
    command = [HOIREFINE, "view", clip, "-w", workspace, "--json"]
    with psutil.Popen(command, env=variables, stdout=subprocess.PIPE) as viewer:
        while ImageGrab.grab(xdisplay=display).getpixel((5, 5)) != (255, 255, 255) and viewer.poll() is None:
            time.sleep(0.04)
        opening, opening_cpu = time.monotonic() - start, sum(viewer.cpu_times()[:2])
        time.sleep(PLAYING_SECONDS)
        playing_cpu = sum(viewer.cpu_times()[:2]) - opening_cpu
        subprocess.run(["xdotool", "mousemove", "400", "300", "key", "Escape"], env=variables, check=True)
        rate = json.loads(viewer.communicate()[0])["frames_per_second"]
    print(
        f"{label:32} {opening:7.2f} s, {opening_cpu:7.2f} s of CPU to open; "
        f"{rate:.1f} frames/s, {1000 * playing_cpu / PLAYING_SECONDS / rate:.0f} ms of CPU each"
    )


def browse(page: Path) -> None:
    """Each time runs until the browser has painted the result."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (*FLAGS.split(), "--window-size=1400,1000", *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:

        def busy() -> float:
            metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

        browser.execute_cdp_cmd("Performance.enable", {})
        browser.get(page.as_uri())
        loading, used = browser.execute_script("return performance.now()") / 1000, busy()
        print(f"{'page: load':32} {loading:7.2f} s, {used:7.2f} s of CPU in the page's thread")
        for label, action in ACTIONS.items():
            painted = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() - start)))"
            taken = browser.execute_async_script(f"const start = performance.now(); {action}; {painted}") / 1000
            before, used = used, busy()
            print(f"{f'page: {label}':32} {taken:7.2f} s, {used - before:7.2f} s of CPU in the page's thread")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--clips", type=int, default=6000)
    arguments = parser.parse_args()
    server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as xvfb:
        try:
            display, path, page = f":{xvfb.stdout.readline().strip()}", Path(scratch, "w"), Path(scratch, "r.html")
            enlarge(small := Workspace(arguments.workspace), path, arguments.clips)
            entries = list(small.artifact("filtered").entries.values())
            by_object = {entry.objects: f"clip_{number}" for number, entry in enumerate(entries) if entry.attempts}
            for objects, clip in by_object.items():
                play(f"view, {', '.join(objects)}", display, path, clip)
            frames = hoirefine.show(clip, workspace=path).frames
            for name in ("a.png", "a.mp4", "a.gif"):
                print(f"--save {name}, {frames} frames", measure(Path(scratch), f"view {clip} -w w --save {name}"))
            hoirefine.report(page, workspace=path, progress=False)
            print(f"{'page: size':32} {page.stat().st_size / 1e6:7.1f} MB")
            browse(page)
            for manifest in path.rglob("filtered@*"):
                manifest.unlink()
            play("view, before `filter` has run", display, path, clip)
        finally:
            xvfb.terminate()


if __name__ == "__main__":
    main()
