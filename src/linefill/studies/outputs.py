"""Whether a study's variants give the output of its reference. The runs go to the workers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from math import ceil, inf

from msgspec import structs

from linefill.compilation import Kernels
from linefill.ir.intrinsics import Intrinsic
from linefill.ir.kernel import Kernel
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.launch import Launch
from linefill.model.progress import Progress
from linefill.model.settings import Settings
from linefill.model.study import Trial
from linefill.rewrite.equivalence import Answer, Reference, Unaligned, Verdict, is_same_launch
from linefill.rewrite.outputs import Limits
from linefill.rewrite.traits import Traits
from linefill.studies.journal import Journal
from linefill.studies.workers import Job, Workers

# By a float's size in bytes. Another order of adding stays within these, and on noise a lost term does not.
TOLERANCES = {2: 1e-2, 4: 1e-4, 8: 1e-10}
QUICK = Unaligned(100_000_000, 1_000_000_000)  # a fifth of a second or so, and two seconds
THOROUGH = Unaligned(1_000_000_000, 12_000_000_000)
MOST_IN_A_JOB = 32  # variants that share one run of the reference

IDENTICAL = Verdict(Answer.SAME, "")
FAULTY = Verdict(Answer.DIFFERS, "it has a fault")


@dataclass(frozen=True)
class OutputRule:
    """What the user asks of the variants' outputs."""

    may_differ: bool = False
    tolerance: float | None = None  # relative, for floats of any size

    def __post_init__(self) -> None:
        if self.tolerance is None:
            return
        if not 0 <= self.tolerance < inf:
            raise InputError(
                f"the tolerance is {self.tolerance}", "Give a relative error, such as 1e-3, or 0."
            )
        if self.may_differ:
            raise InputError(
                "a tolerance is for outputs that are compared", "Drop it, or do not let them differ."
            )

    @property
    def limits(self) -> Limits:
        chosen = TOLERANCES if self.tolerance is None else dict.fromkeys(TOLERANCES, self.tolerance)
        return {size: (most, most) for size, most in chosen.items()}


SAME_OUTPUT = OutputRule()


class Purpose(Enum):
    """Of a check whose variants have the reference's source, and ids that stand for the same work."""

    SHAPES = auto()  # other local sizes; the global size has grown only where that is known to be safe
    GROWTH = auto()  # larger global sizes


@dataclass(frozen=True)
class Check:
    """Variants to set against one launch. Those that a user wrote have budgets for their purpose."""

    reference: Job
    variants: Sequence[Launch]
    purpose: Unaligned | Purpose


def run_checks(
    checks: Sequence[Check], rule: OutputRule, workers: Workers, journal: Journal | None = None
) -> list[list[Verdict]]:
    found: dict[tuple[int, int], Verdict] = {}
    keys: dict[tuple[int, int], str] = {}
    for at, check in enumerate(checks):
        given = check.reference
        base = "" if journal is None else journal.key(given, rule, check.purpose)
        for number, variant in enumerate(check.variants):
            if is_same_launch(given.launch, variant):
                found[at, number] = IDENTICAL
            elif journal is not None:
                keys[at, number] = journal.key(Job(variant, given.device, given.settings), base)
                if kept := journal.find(keys[at, number]):
                    found[at, number] = kept[0]
    pending = [[n for n in range(len(one.variants)) if (at, n) not in found] for at, one in enumerate(checks)]
    batches = list(_batches(checks, pending, workers))
    tasks = [
        (
            partial(_compare, [checks[at].variants[n] for n in numbers], rule, checks[at].purpose),
            checks[at].reference,
        )
        for at, numbers in batches
    ]
    for done, result in workers.as_done(tasks, "Comparing outputs"):
        at, numbers = batches[done]
        if isinstance(result, InputError):
            found |= {(at, number): Verdict(Answer.UNKNOWN, result.message) for number in numbers}
            continue
        for number, verdict in zip(numbers, result, strict=True):
            found[at, number] = verdict
            if journal is not None:
                journal.keep(keys[at, number], verdict)
    return [[found[at, n] for n in range(len(check.variants))] for at, check in enumerate(checks)]


def _batches(
    checks: Sequence[Check], pending: Sequence[list[int]], workers: Workers
) -> Iterator[tuple[int, list[int]]]:
    jobs = [check.reference for check, numbers in zip(checks, pending, strict=True) for _ in numbers]
    size = min(ceil(len(jobs) / workers.width(jobs)), MOST_IN_A_JOB) if jobs else 1
    for at, numbers in enumerate(pending):
        yield from ((at, numbers[start : start + size]) for start in range(0, len(numbers), size))


def _compare(
    variants: Sequence[Launch],
    rule: OutputRule,
    purpose: Unaligned | Purpose,
    kernel: Kernel,
    given: Launch,
    device: Device,
    settings: Settings,
    progress: Progress,
) -> list[Verdict]:
    budgets = purpose if isinstance(purpose, Unaligned) else None
    limits = rule.limits if budgets or rule.tolerance is not None else None
    reference = Reference(given, Kernels(device, (kernel, given)), settings, limits=limits, unaligned=budgets)
    verdicts = []
    for done, variant in enumerate(variants):
        progress("", done / len(variants))
        if purpose is Purpose.SHAPES and _is_blind_to_range(reference.traits):
            variant = replace(variant, global_size=given.global_size)  # the work-items added do nothing
        verdicts.append(reference.compare(variant))
    return verdicts


def _is_blind_to_range(traits: Traits) -> bool:
    return traits.ignores_shape and not any(
        map(traits.asks, (Intrinsic.GLOBAL_SIZE, Intrinsic.GLOBAL_LINEAR_ID))
    )


def with_verdict(trial: Trial, verdict: Verdict | None) -> Trial:
    if verdict is None:
        return trial
    same = None if verdict.answer is Answer.UNKNOWN else verdict.is_same
    needed_run = not verdict.is_same or verdict.ran_noise or verdict.ran_own_data or verdict.kept
    return structs.replace(trial, same_output=same, output_note=verdict.reason if needed_run else None)
