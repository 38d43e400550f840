"""`small-launches`: many launches that each do less work than it costs to start one."""

from collections import Counter
from collections.abc import Iterator

from linefill.analysis.findings.wording import listed
from linefill.model.profile import Finding
from linefill.model.quantities import counted, time_text
from linefill.studies.sequence.findings.history import History
from linefill.studies.sequence.timings import Outcome

FEWEST_REPEATS = 8
LEAST_SHARE = 0.15  # of the launches' time. It is more than for other findings, since that cost is a guess


def find(history: History) -> Iterator[Finding]:
    counts, small, work_ns = Counter[str](), Counter[Outcome](), 0.0
    for outcome, (count, time_ns) in history.runs.items():
        running_ns = time_ns - history.device.dispatch.kernel_overhead_ns
        if running_ns < history.fixed_ns and not outcome.profile.untimed:
            counts[outcome.profile.launch.kernel] += count
            small[outcome] = count
            work_ns += count * running_ns
    repeats = counts.total() - len(counts)
    if repeats >= FEWEST_REPEATS and repeats * history.fixed_ns >= LEAST_SHARE * history.launches_ns:
        names = listed(name for name, _ in counts.most_common())
        yield history.finding(
            "small-launches",
            repeats * history.fixed_ns,
            history.most_saved_ns(small, len(counts)),
            f"{counted(counts.total(), 'launch', 'launches')} of {names} work for "
            f"{time_text(work_ns / counts.total())} on average, and each costs {time_text(history.fixed_ns)} "
            f"to start: {time_text(counts.total() * history.fixed_ns)} in all.",
            "Give each launch more to do: batch independent items along another dimension, or move the "
            "host's loop into the kernel where a step needs only its own group's results.",
        )
