"""linefill shows where an OpenCL kernel's bytes and time go on a chosen GPU."""
