"""Replay in CPU MuJoCo, the measures of a rollout, and the choice between rollouts."""
