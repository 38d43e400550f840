"""OpenCL C to optimised IR and a table of access sites."""
