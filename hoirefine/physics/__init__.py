"""MuJoCo scenes and the simulator interface."""
