"""A stage's latest results, kept in memory for the variants of a study that share them."""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

KEPT = 4


class Recent(Generic[T]):
    """Keys are compared and not hashed, since a `Device` has no hash."""

    def __init__(self) -> None:
        self._entries: deque[tuple[object, T]] = deque(maxlen=KEPT)

    def get(self, key: object, make: Callable[[], T]) -> T:
        for known, value in tuple(self._entries):  # another thread may add one
            if known == key:
                return value
        self._entries.append((key, value := make()))
        return value
