"""Dispatch, warp order, coalescing, caches, DRAM, time and sampling."""
