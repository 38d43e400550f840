"""Runs outside OpenCL C test suites and programs through linefill. Their files never enter the repository."""
