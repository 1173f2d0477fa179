"""Dask frames: a sample in memory for planning, and the same kernels on every partition."""
