"""Constants that need no NumPy, so that commands which read only manifests start quickly."""

FPS = 30
