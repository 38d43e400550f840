"""Turns a kernel into native code that advances one warp at a time."""
