"""A private array that the compiler cannot keep in registers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import all_of, estimate, share_of
from linefill.analysis.findings.second_causes import Candidate, candidate
from linefill.analysis.findings.wording import buffers_of, data_sources, finding
from linefill.backend.scheduling.spills import SPILLS_NAME
from linefill.ir.analyses.def_use import reached
from linefill.ir.kernel import lay_out
from linefill.ir.opcodes import Opcode
from linefill.model.quantities import bytes_text, count_text, percent_text

ID = "private-memory"
GLARING_SHARE = 0.25


def find(evidence: Evidence) -> Iterator[Candidate]:
    accesses = [
        access
        for access in evidence.accesses
        if access.site.space == "private" and access.site.buffer != SPILLS_NAME
    ]
    savings = [replace(all_of(access), dram=1.0) for access in accesses]
    gain, share = estimate(evidence, savings), share_of(evidence, savings, "pipe")
    if not accesses:
        return
    main = max(accesses, key=lambda access: (access.site.data_dependent, access.counts.pipe_cycles))
    cause, remedy, guess = _cause(evidence, main, accesses)
    message = (
        f"{cause}, so it is taken to lie in memory: "
        f"{bytes_text(_array_bytes(evidence))} a work-item and "
        f"{count_text(sum(access.site.requests for access in accesses))} requests that no __global "
        "pointer shows, "
        f"{percent_text(share)} of the load/store unit's work"
    )
    if evidence.profile.bottleneck == "dram":
        message += f" and {percent_text(sum(a.site.time_share for a in accesses))} of the load on DRAM"
    found = finding(evidence, ID, main, gain, f"{message}.", remedy, guess)
    yield candidate(evidence, found, gain, accesses, share >= GLARING_SHARE)


def _array_bytes(evidence: Evidence) -> int:
    return lay_out((v for v in evidence.kernel.variables if v.name != SPILLS_NAME), "private")[1]


def _cause(evidence: Evidence, main: Access, accesses: Sequence[Access]) -> tuple[str, str, str | None]:
    """The cause, the remedy, and any guess that they rest on."""
    limits, name = evidence.device.occupancy, main.site.buffer
    elsewhere = (
        " Or give each work-item a column of a __local array." if evidence.device.local.dedicated else ""
    )
    if _array_bytes(evidence) > limits.threads_by_registers[-1][0] * limits.register_bytes:
        return (
            f"The private data in {buffers_of(accesses)} is too large for registers",
            f"Work on a smaller piece at a time.{elsewhere}",
            None,
        )
    if main.site.data_dependent:
        cause = (
            f"The private array {name} is indexed by {data_sources(evidence, main)}, "
            "and registers cannot be indexed"
        )
        return (
            cause,
            "Index it only by constants: loop over all its elements, unrolled, "
            f"and update the one that matches.{elsewhere}",
            None,
        )
    if all(_follows_counters(evidence, access) for access in accesses if access.site.buffer == name):
        cause = (
            f"The private array {name} is indexed by loops of a constant length, "
            "which the driver's compiler is guessed not to unroll"
        )
        return cause, "Put #pragma unroll on those loops.", "how far the driver's compiler unrolls"
    cause = f"The index into the private array {name} is not known at compile time"
    remedy = "Give the loops over it constant bounds (with -D) and #pragma unroll, or use a vector type."
    return cause, remedy, None


def _follows_counters(evidence: Evidence, access: Access) -> bool:
    """Whether its address, and the lengths of the loops that move it, follow from constants alone."""
    def_use = evidence.def_use

    def needs(name: str) -> list[str]:
        if not (made := def_use.definitions.get(name)):
            return []
        exits = evidence.loop_exits[def_use.blocks[name].name] if made.opcode is Opcode.PHI else []
        return [*made.inputs, *(value for block in exits for value in block.instructions[-1].inputs)]

    names = reached((instruction.pointer.name or "" for _, instruction in access.instructions), needs)
    made = [def_use.definitions.get(name) for name in names]
    return all(each and not each.access_kind and not each.intrinsic for each in made)
