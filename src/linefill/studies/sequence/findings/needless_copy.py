"""`needless-copy`: transfers that move what is there already, what nothing reads, or what could be shared."""

from collections.abc import Iterator

from linefill.model.profile import Finding
from linefill.model.quantities import bytes_text, counted, time_text
from linefill.model.sequence import COPY, FILL, HOST
from linefill.studies.sequence.dataflow import Tally
from linefill.studies.sequence.findings.history import LEAST_SHARE, History
from linefill.studies.sequence.transfers import shares_memory

_NOUNS = {HOST: ("write", "writes"), COPY: ("copy", "copies"), FILL: ("fill", "fills")}


def find(history: History) -> Iterator[Finding]:
    for tally, nouns, cause, remedy in _kinds(history):
        if tally.count and tally.time_ns >= LEAST_SHARE * history.sequence.time_ns:
            message = (
                f"{time_text(tally.time_ns)} goes on {counted(tally.count, *nouns)}, "
                f"of {bytes_text(tally.size_bytes)} in all, {cause}."
            )
            most_ns = tally.time_ns
            if tally is history.copies.with_host:  # a map leaves the L2 as a read or a write does
                message += _what_remains(history)
            else:
                most_ns += history.most_saved_ns({})
            yield history.finding("needless-copy", tally.time_ns, most_ns, message, remedy)


def _what_remains(history: History) -> str:
    """So that the finding adds up to the report's times of transfers."""
    whole_ns = sum(each.time_ns for each in history.sequence.transfers if each.kind in ("write", "read"))
    copying_ns = history.copies.with_host.time_ns
    if time_text(whole_ns) == time_text(copying_ns):
        return ""
    return f" They also wait {time_text(whole_ns - copying_ns)} for the L2's write-backs, as a map would."


def _kinds(history: History) -> Iterator[tuple[Tally, tuple[str, str], str, str]]:
    copies = history.copies
    if shares_memory(history.device):
        yield (
            copies.with_host,
            ("transfer", "transfers"),
            f"though {history.device.name} shares the host's memory",
            "Create the buffers with CL_MEM_ALLOC_HOST_PTR, and let the host work in them between "
            "clEnqueueMapBuffer and clEnqueueUnmapMemObject.",
        )
    yield (
        copies.repeated,
        _NOUNS[HOST],
        "with bytes that the device had already",
        "Keep the buffer on the device, and write it only when the host has changed it.",
    )
    yield (
        history.flow.moved,
        _NOUNS[COPY],
        "from a buffer that is then overwritten or released",
        "Let the kernel write to the copy's target. If it reads that too, swap the two buffers.",
    )
    for name, tally in history.flow.unread.items():
        remedy = "Leave the buffer unset until a kernel writes it."
        if name == HOST and any(each.kind == "map" for each in history.sequence.transfers):
            remedy += " Map with CL_MAP_READ alone where the host only reads."
        yield tally, _NOUNS[name], "that nothing reads", remedy
