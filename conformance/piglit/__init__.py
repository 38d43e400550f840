"""A runner for the OpenCL program tests of piglit."""
