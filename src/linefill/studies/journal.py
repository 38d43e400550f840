"""Keeps a search's results on disk as they arrive, so that the same command goes on where it stopped."""

from dataclasses import replace
from typing import Any

import joblib
import numpy as np

from linefill.frontend import source_digest
from linefill.launch.arguments.fills import Fill
from linefill.model.errors import InputError
from linefill.model.kernel import Source
from linefill.model.launch import Buffer
from linefill.rewrite.trial_data import buffers_of, with_buffers
from linefill.studies.workers import Job
from linefill.toolchain.store import Store, digest

STORE = Store("searches", reads=(".",), tools=("ziglang", "llvmlite", "numba"))


class Journal:
    """A result is found by all that went into it, so an edit to a source, a header or data misses it."""

    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._contents: dict[tuple[str, str, int], str] = {}
        self._sources: dict[tuple[Source, str], str] = {}
        self.resumed = 0  # results that an earlier run left

    def __len__(self) -> int:
        return len(self._keys)

    def key(self, job: Job, *more: object) -> str:
        launch = job.launch
        hashed = {name: self._hashed(name, buffer) for name, buffer in buffers_of(launch).items()}
        if (key := (launch.source, repr(job.device.opencl))) not in self._sources:
            self._sources[key] = source_digest(launch.source, job.device)
        return digest(self._sources[key], with_buffers(launch, hashed), job.device, job.settings, more)

    def _hashed(self, name: str, buffer: Buffer) -> Buffer:
        """A fill's text says all. A user's data is the same in every variant, and is read once."""
        if isinstance(buffer.contents, Fill):
            return buffer
        if (key := (name, buffer.origin, buffer.size_bytes)) not in self._contents:
            self._contents[key] = joblib.hash(buffer.contents(buffer.size_bytes))
        return replace(buffer, contents=Fill(np.dtype("uint8")), origin=self._contents[key])

    def find(self, key: str) -> list[Any]:
        """The result, or nothing."""
        if (found := STORE.find(key)) and key not in self._keys:
            self._keys.add(key)
            self.resumed += 1
        return found

    def keep(self, key: str, result: object) -> None:
        """An error is not kept, since its cause may not be in the key: a worker that lacks a header, say."""
        if not isinstance(result, InputError):
            STORE.put(key, result)
            self._keys.add(key)

    def clear(self) -> None:
        for key in self._keys:
            STORE.drop(key)
