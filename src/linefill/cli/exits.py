"""Exit statuses, and the command as it was typed."""

FAULT = 1
BAD_INPUT = 2
GATE_TRIPPED = 3
BUG = 70
INTERRUPTED = 130

typed_words: list[str] = []  # so that a message can offer the command again, mended
