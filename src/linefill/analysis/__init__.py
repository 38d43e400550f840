"""Counters to a profile."""
