"""One module for each suite, found by its name. See `benchmarks.harness`."""
