"""Whole-process timings of the job beside its peers. Run `make bench`."""
