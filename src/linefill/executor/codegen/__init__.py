"""A kernel's segments to LLVM IR for the host: one function for each, which loops over the active lanes."""
