"""The same element is loaded or stored again and again, because two pointers might overlap."""

from collections import Counter
from collections.abc import Callable, Iterator
from math import prod

from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import all_of, estimate, saved, share_of
from linefill.analysis.findings.rewriting import rewritten, summed
from linefill.analysis.findings.second_causes import Candidate, candidate
from linefill.analysis.findings.wording import buffers_of, finding, likewise, named
from linefill.ir.function import Block, Instruction
from linefill.ir.intrinsics import Intrinsic
from linefill.model.profile import Profile
from linefill.model.quantities import count_text, figures

ID = "aliasing-reload"
LEAST_SHARE = 0.1  # of the load/store unit's work, for a second compilation to be worth its time
GLARING_SHARE = 0.4
LEAST_REPEATS = 0.25  # of an access's executions


def find(evidence: Evidence) -> Iterator[Candidate]:
    savings = [all_of(access, share) for access, share in repeats(evidence).items()]
    if (share := share_of(evidence, savings, "pipe")) < LEAST_SHARE:
        return
    repeated, is_glaring = [saving.access for saving in savings], share >= GLARING_SHARE
    main = max(repeated, key=lambda access: (access.site.kind == "load", access.site.requests))
    # The arithmetic on a value may leave the loop with its load.
    hope = estimate(evidence, savings, {"arithmetic": share}, reach="operations")
    requests = summed(repeated, lambda site: site.requests)
    gain = rewritten(evidence, hope, ("restrict", "private-accumulator"), requests, is_glaring)
    gain = gain or estimate(evidence, savings, reach="operations")
    if not gain.is_worth_reporting(is_glaring):
        return
    if main.site.kind == "load":
        cause = f"the store to {buffers_of(_writes(evidence))} might have changed it"
    else:
        cause = "a load through another pointer might read it"
    times = figures(main.site.accesses / prod(evidence.launch.global_size))
    message = (
        f"A work-item repeats the {named(main)} at the same address, {times} times in all, because {cause}."
    )
    remedy = "Keep the value in a private variable: load it once before the loop, and store it once after."
    if gain.result and gain.fix and gain.fix.rewrite == "restrict":
        remedy = (
            "If the buffers never overlap, declare them restrict: "
            f"{count_text(_requests(evidence.profile))} requests become {count_text(_requests(gain.result))}."
        )
    found = finding(evidence, ID, main, gain, message + likewise(main, repeated), remedy)
    yield candidate(evidence, found, gain, repeated, is_glaring)


def repeats(evidence: Evidence) -> dict[Access, float]:
    """The accesses that are repeated for fear of aliasing, each with its share of repeats."""
    with_barriers, with_stores = _loops_with(evidence, _is_barrier), _loops_with(evidence, _writes_globally)
    shares = {
        access: _repeated_share(evidence, access, with_stores)
        for access in evidence.accesses
        # Past a barrier, another work-item may have changed the element.
        if _may_alias(evidence, access)
        and with_barriers.isdisjoint(
            block.loops[-1] if block.loops else None for block, _ in access.instructions
        )
    }
    return {access: share for access, share in shares.items() if share >= LEAST_REPEATS}


def _writes(evidence: Evidence) -> list[Access]:
    return [
        access for access in evidence.accesses if access.site.space == "global" and access.site.kind != "load"
    ]


def _may_alias(evidence: Evidence, access: Access) -> bool:
    site = access.site
    if site.space != "global" or site.kind == "atomic" or evidence.overlaps_a_write(access):
        return False
    if any(instruction.access and instruction.access.volatile for _, instruction in access.instructions):
        return False
    others = (use for use in evidence.uses if use.space == "global" and use.buffer != site.buffer)
    return any(site.kind != "load" or other.kind != "load" for other in others)


def _loops_with(evidence: Evidence, holds: Callable[[Instruction], bool]) -> set[str | None]:
    """The headers of the loops that have such an instruction, and None for the kernel as a whole."""
    return {loop for block, each in evidence.instructions() if holds(each) for loop in (None, *block.loops)}


def _is_barrier(instruction: Instruction) -> bool:
    return instruction.intrinsic in (Intrinsic.BARRIER, Intrinsic.SUB_GROUP_BARRIER)


def _writes_globally(instruction: Instruction) -> bool:
    access = instruction.access
    return access is not None and access.kind != "load" and access.space == "global"


def _repeated_share(evidence: Evidence, access: Access, loops_with_stores: set[str | None]) -> float:
    """Of its executions, those at an address that the work-item has just used."""
    in_loops = [(block, instruction) for block, instruction in access.instructions if block.loops]
    if (
        access.strides.in_loop
        and all(_is_invariant(evidence, *pair) for pair in in_loops)
        and any(block.loops[-1] in loops_with_stores for block, _ in in_loops)
    ):
        return saved(access.site.accesses, prod(evidence.launch.global_size))
    # Outside such loops, count the instructions of one block that share a pointer, as unrolling leaves them.
    uses = Counter((block.name, i.access.pointer.name) for block, i in access.instructions if i.access)
    return saved(uses.total(), len(uses))


def _is_invariant(evidence: Evidence, block: Block, instruction: Instruction) -> bool:
    pointer = instruction.access.pointer.name if instruction.access else None
    return evidence.def_use.is_invariant(pointer, block)


def _requests(profile: Profile) -> int:
    return profile.totals.load_requests + profile.totals.store_requests
