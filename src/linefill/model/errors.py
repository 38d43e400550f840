"""The errors that a user can cause. Anything else that is raised is a bug in linefill."""

from collections.abc import Sequence

from linefill.model.fault import Fault


class LinefillError(Exception):
    """The base of every error that linefill raises on purpose."""


class InputError(LinefillError):
    """Bad input: what is wrong, where, and what to do about it."""

    def __init__(
        self,
        message: str,
        remedy: str | None = None,
        file: str | None = None,
        source_line: int | None = None,
    ) -> None:
        super().__init__(message, remedy, file, source_line)
        self.message = message
        self.remedy = remedy
        self.file = file
        self.source_line = source_line

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.file, self.source_line) if part)
        text = f"{place} {self.message}".lstrip()
        return f"{text}\n{self.remedy}" if self.remedy else text


class CompileError(InputError):
    """The source does not compile, or uses something that linefill cannot run."""


class IllegalLaunchError(InputError):
    """The device's driver would refuse this launch."""


class KernelFaultError(LinefillError):
    """The kernel did something undefined, so its output cannot be trusted."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults)
        self.faults = tuple(faults)

    def __str__(self) -> str:
        return "\n".join(f"{f.file}:{f.source_line}:{f.column}: {f.id}: {f.message}" for f in self.faults)
