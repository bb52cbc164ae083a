"""Rotations, clips, meshes and body descriptions."""
