"""Puts small faults into the pipeline, one at a time, for `bench_mutants.py`."""
