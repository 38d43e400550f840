"""Ways to show a profile."""
