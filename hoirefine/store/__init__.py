"""HDF5 files, artifacts and the workspace that holds them."""
