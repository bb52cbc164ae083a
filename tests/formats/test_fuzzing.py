import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="needs a cap on memory")
def test_no_spoilt_file_crashes_hangs_or_fills_the_memory(tmp_path):
    script = Path(__file__).with_name("fuzzing.py")
    run = subprocess.run([sys.executable, script, tmp_path, "300"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    outcomes = json.loads(run.stdout.splitlines()[-1])
    assert "wrong" not in outcomes, run.stdout
    assert {"read", "truncated file", "unreadable file", "wrong layout", "bad mesh"} <= outcomes.keys()
