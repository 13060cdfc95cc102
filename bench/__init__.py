"""Each module of this folder is one benchmark, with `prepare` and `run`."""
