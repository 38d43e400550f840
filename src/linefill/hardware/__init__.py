"""Real OpenCL devices and real programs: probe, measure and capture."""
