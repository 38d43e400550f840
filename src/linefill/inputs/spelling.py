"""Suggestions for misspelt names."""

import difflib
from collections.abc import Iterable

MAX_LISTED = 24
MAX_QUOTED = 60


def closest(word: str, known: Iterable[str]) -> str | None:
    by_lower = {name.lower(): name for name in reversed(list(known))}
    word = word.lower()[:200]
    longer = sorted((name for name in by_lower if word in name and len(word) > 2), key=len)
    close = difflib.get_close_matches(word, by_lower, cutoff=0.7)
    close.sort(key=lambda match: sorted(match) != sorted(word))  # swapped letters come first
    matches = [name for name in longer if name.startswith(word)] + close + longer
    return by_lower[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    match = closest(word, known)
    return f"Did you mean {match}?" if match else None


def suggest(word: str, known: Iterable[str], plural: str) -> str:
    """A remedy for an unknown name: the nearest known one, or else the list."""
    names = list(known)
    if not names:
        return f"There are no {plural}."
    more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
    return did_you_mean(word, names) or f"The {plural} are {', '.join(names[:MAX_LISTED])}{more}."


def keyword(text: str) -> str:
    """One of our own words, however it was capitalised or joined: `Pad-Bytes` is `pad_bytes`."""
    return text.strip().lower().replace("-", "_").replace(" ", "_")


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    return text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + "..."
