"""Measure the readers on the benchmark's motion, written out as each publisher does.

    python benchmarks/ingest.py DATA [--only layouts floor approximate size repair] [--clips 5900]

DATA holds raw/, objects/ and masses.csv. The writers are the tests' own, so this needs the dev extra.

layouts      the largest error of a joint or a vertex after reading back each layout and each export
floor        how well a tilted floor is found, from one clip and from a date's clips
approximate  how far --approximate-body puts joints from the true ones
size         time and memory of `ingest` and `contacts` on an input of OMOMO's size (about 3 GB of scratch space)
repair       whether four clips are repaired alike as intermimic, omomo and behave
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import joblib
import numpy as np
import psutil
from scipy.spatial.transform import Rotation

import hoirefine
from hoirefine.store.workspace import Workspace

sys.path.append(str(Path(__file__).parents[1] / "tests" / "formats"))
from published import layouts
from published.models import Models
from published.scene import LINKS, benchmark_scene, error

HOIREFINE = str(Path(sys.executable).with_name("hoirefine"))
REPAIRED = ("sub8_largebox_000", "sub8_largebox_004", "sub2_largetable_000", "sub2_largetable_010")
# The spread of OMOMO's scale from take to take, which decides how many meshes are stored.
SCALE_SPREAD = 0.005


class Bench:
    def __init__(self, data: Path, scratch: Path, clips: int) -> None:
        self.data, self.scratch, self.clips = data, scratch, clips
        self.scenes = {path.stem: benchmark_scene(data, path.stem) for path in sorted((data / "raw").glob("*.pt"))}
        self.models = Models(self.scenes.values()).save(scratch / "models")

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def read(self, source: str, folder: Path, **options) -> list:
        """The captures, in the order of their names."""
        workspace, options = self.folder(), {"body_models": self.models.folder} | options
        report = hoirefine.ingest(source, folder, workspace=workspace, progress=False, **options)
        if report.faults:
            raise SystemExit(f"{source}: {report.faults}")
        entries = Workspace(workspace).artifact("raw").entries
        return [hoirefine.load(clip, workspace).capture for clip in entries]

    def behave(self, scenes: dict, folder: Path, world=layouts.CAMERA, date=lambda index: 1) -> dict:
        names = {}
        for index, (clip, scene) in enumerate(scenes.items()):
            subject, item, take = clip.split("_")
            name = f"Date{date(index):02}_Sub{int(subject[3:]):02}_{item}_{take}"
            names[name] = scene, layouts.behave(folder, name, scene, self.models.betas(scene, 10), world=world)
        return dict(sorted(names.items()))

    def layouts(self) -> None:
        one_each = {scene.subject: scene.with_moving_fingers() for scene in self.scenes.values()}.values()
        for label, (source, write, name, count, options) in layouts.EVERY.items():
            folder, written = self.folder(), []
            for index, scene in enumerate(one_each):
                called = name.format(item=scene.items[0].name)
                written.append(write(folder / str(index), called, scene, self.models.betas(scene, count), **options))
            errors = [error(self.read(source, folder / str(i))[0], scene) for i, scene in enumerate(written)]
            print(f"{label:28} {1000 * max(errors):.3f} mm over {len(errors)} clips")
        layouts.omomo(folder := self.folder(), self.scenes)
        errors = [error(c, self.scenes[c.name], [*range(22), 25, 40]) for c in self.read("omomo", folder)]
        print(f"{'omomo, its 24 joints':28} {1000 * max(errors):.3f} mm over {len(errors)} clips")
        hoirefine.ingest("intermimic", self.data / "raw", workspace=(workspace := self.folder()), progress=False)
        for format, source, inside in (("intermimic", "intermimic", "motions"), ("smplx", "interact", "")):
            hoirefine.export(format, out := self.folder(), from_="raw", workspace=workspace, progress=False)
            back = [replace(capture, world_from_source=None) for capture in self.read(source, out / inside)]
            errors = [error(capture, self.scenes[capture.name], range(22)) for capture in back]
            print(f"{'export ' + format:28} {1000 * max(errors):.3f} mm over {len(errors)} clips")

    def floor(self) -> None:
        for label, date in (("each clip alone", lambda index: index), ("in dates of four", lambda index: index // 4)):
            written = self.behave(self.scenes, folder := self.folder(), date=date).values()
            pairs = list(zip(self.read("behave", folder), written, strict=True))
            off = [np.abs(c.human.positions[:, LINKS, 2] - true.joints()[..., 2]).max() for c, (true, _) in pairs]
            print(f"2 degree tilt, {label}: a clip's worst height is {100 * np.median(off):.1f} cm off in the median,")
            print(f"  and {100 * max(off):.1f} cm at most")

    def approximate(self) -> None:
        """The true rest pelvis is 4 cm from the typical one, up or down."""
        pelvis = {name: [0, -0.23 + (-1) ** index * 0.04, 0.03] for index, name in enumerate(self.models.rests)}
        scenes = {name: replace(s, rest=s.rest - s.rest[0] + pelvis[s.subject]) for name, s in self.scenes.items()}
        written, errors = self.behave(scenes, folder := self.folder()), {}
        for capture in self.read("behave", folder, body_models=None, approximate_body=True):
            turn, shift = Rotation.from_matrix(capture.world_from_source[:3, :3]), capture.world_from_source[:3, 3]
            off = capture.human.positions[:, LINKS] - written[capture.name][1].moved(turn, shift).joints()
            errors.setdefault(capture.subject, []).append(np.linalg.norm(off[:, :22], axis=-1).mean())
        means = 100 * np.array([np.mean(own) for own in errors.values()])
        print(f"approximate body: joints are {means.mean():.1f} cm off, and {means.max():.1f} cm for the worst subject")

    def size(self) -> None:
        layouts.omomo(folder := self.folder(), self.scenes)
        random = np.random.default_rng(0)
        originals = joblib.load(next((folder / "data").glob("train_*.p"))).values()
        bundles = {"train": {}, "test": {}}
        for key, sequence in enumerate(islice(cycle(originals), self.clips)):
            name, copy = f"{sequence['seq_name'][:-3]}{key:04}", {k: np.array(v) for k, v in sequence.items()}
            copy["obj_scale"] *= 1 + SCALE_SPREAD * random.normal()
            bundles["test" if key % 10 == 0 else "train"][key] = copy | {"seq_name": name}
            layouts.save_text(
                folder / "omomo_text_anno_json_data" / f"{name}.json", {name: "Lift it, and put it down."}
            )
        hours = sum(len(sequence["trans"]) for bundle in bundles.values() for sequence in bundle.values()) / 108_000
        for split in list(bundles):
            joblib.dump(bundles.pop(split), folder / "data" / f"{split}_diffusion_manip_seq_joints24.p")
        print(f"{self.clips} clips, {hours:.1f} hours")
        measure("ingest", "ingest", "omomo", folder, "-w", folder / "w")
        measure("ingest, the same again", "ingest", "omomo", folder, "-w", folder / "w")
        measure("contacts", "contacts", "-w", folder / "w")

    def repair(self) -> None:
        scenes, folder = {clip: self.scenes[clip] for clip in REPAIRED}, self.folder()
        options = {"workspace": folder / "w", "masses": self.data / "masses.csv", "body_models": self.models.folder}
        layouts.omomo(folder / "omomo", scenes)
        self.behave(scenes, folder / "behave")
        hoirefine.ingest("intermimic", self.data / "raw", clips=REPAIRED, **options)
        for source in ("omomo", "behave"):
            hoirefine.ingest(source, folder / source, **options)
        report = hoirefine.refine(workspace=folder / "w")
        print(f"repaired {report.done} of {report.clips}: {', '.join(report.kept)}")
        for clip, fault in report.faults.items():
            print(f"  {clip}: {fault.message}")


def measure(label: str, *arguments: str | Path) -> None:
    """Memory is the most that the command and its workers held together."""
    start, used, memory = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen([HOIREFINE, *arguments], stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memory = max(memory, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
            time.sleep(0.2)
        output.seek(0)
        last_line = output.read().splitlines()[-1]
    wall, cpu = time.monotonic() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    print(f"{label:24} {wall:6.0f} s, {cpu:6.0f} s of CPU, {memory / 1e9:.2f} GB   {last_line}")


def main() -> None:
    parts = ["layouts", "floor", "approximate", "size", "repair"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--clips", type=int, default=5900)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, Path(scratch), arguments.clips)
        for part in arguments.only:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
