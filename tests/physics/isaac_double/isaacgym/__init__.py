"""A test double of Isaac Gym Preview 4, for Python 3.8. MuJoCo moves it. It raises where a documented rule is broken.

Where the real one is unknown it takes the awkward side: orders differ from the files', and forces lack friction.
"""

import os
import sys

if sys.version_info[:2] != (3, 8):
    raise ImportError("Isaac Gym has no bindings for this Python")
if "torch" in sys.modules:
    raise ImportError("PyTorch was imported before isaacgym modules")
if os.path.realpath(f"{sys.base_prefix}/lib") not in os.environ.get("LD_LIBRARY_PATH", "").split(":"):
    raise ImportError("libpython3.8.so.1.0: cannot open shared object file")
os.environ["MUJOCO_GL"] = "disable"
print("Importing module 'gym_38'")
