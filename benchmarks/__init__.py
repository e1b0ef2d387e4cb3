"""Timings and accuracies beside the peers. Run one with `python -m benchmarks.NAME`."""
