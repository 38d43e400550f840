"""Measures a real OpenCL device: microbenchmarks, to a record of curves, to figures, to a device."""
