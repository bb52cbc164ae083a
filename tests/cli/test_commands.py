import json
import subprocess
import sys

import pytest

CAUSES = ("truncated file", "NaN rows", "4-6", "object jump")


def imported_by(code):
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_reading_a_clip_imports_neither_torch_nor_mujoco(refined):
    modules = imported_by("import hoirefine; hoirefine.load('sub1_box_000').rollouts[0].trajectory.qpos")
    assert "h5py" in modules and not modules & {"torch", "mujoco", "scipy"}


@pytest.mark.parametrize("argument", ["--help", "status"])
def test_the_quick_commands_import_nothing_heavy(refined, argument):
    modules = imported_by(f"from hoirefine_cli.app import app; app([{argument!r}])")
    assert "typer" in modules and not modules & {"numpy", "h5py", "torch", "mujoco"}


def test_causes_and_frames_show_in_every_report(refined, command):
    for name in ("filter", "status"):
        printed = command(name).stdout
        assert all(text in printed for text in CAUSES), printed
    assert "NaN rows, frames 4-6" in command("show", "sub3_box_nan").stdout
    assert "0.48 kg (assumed)" in command("show", "sub1_box_000").stdout


def test_json_is_all_that_standard_output_gets(refined, command, tmp_path):
    calls = [["contacts"], ["refine"], ["export", "mujoco", tmp_path / "out"], ["verify"], ["show", "sub1_box_000"]]
    contacts, refine, export, verify, show = (json.loads(command(*call, "--json").stdout) for call in calls)
    assert (contacts["done"], refine["done"], export["done"], verify["damage"], show["kept"]) == (3, 2, 2, [], True)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["status", "-w", "nowhere"], 1, "not a workspace"),
        (["show", "sub1_box_00"], 2, "Nearest: sub1_box_000"),
        (["ingest", "mocap"], 2, "Sources: omomo, behave"),
        (["ingest", "intermimic"], 1, "no .pt files"),
        (["refine", "--effort", "heroic"], 2, "heroic"),
        (["refine", "--clips", "sub3_box_nan"], 1, "NaN rows"),
        (["filter", "--from", "raw@1"], 2, "refined@N"),
        (["filter", "--config", "absent.toml"], 2, "absent.toml"),
        (["demo", "-w", "w"], 2, "holds other clips"),
    ],
)
def test_a_mistake_gets_a_message_and_its_status(refined, command, tmp_path, arguments, status, message):
    result = command(*arguments, status=status, cwd=tmp_path)
    assert message in result.stdout + result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["w"]


def test_names_are_printed_as_text(tensors, command, tmp_path):
    tensors.add("[bold]:smile:\x1b[2J_chair_000")
    printed = command("ingest", "intermimic", tensors.raw, "-w", tmp_path / "w", status=1).stdout
    assert "[bold]:smile: [2J_chair_000" in printed and "\x1b" not in printed


def test_doctor_passes_here(command, tmp_path):
    checks = json.loads(command("doctor", "--json", cwd=tmp_path).stdout)["checks"]
    assert {"mujoco", "simulator", "workspace"} <= {check["name"] for check in checks if check["ok"]}
