"""Records on disk: journals while someone works, sealed HDF5 files ever after."""
