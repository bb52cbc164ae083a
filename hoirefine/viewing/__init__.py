"""The Open3D viewer and the HTML report. They are given clips, and never see a workspace."""
