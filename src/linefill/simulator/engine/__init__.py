"""The simulator's inner loops, compiled by Numba. Times are cycles; addresses count from the first buffer."""
