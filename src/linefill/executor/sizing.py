"""Sizes the buffers that a launch leaves out, from what the kernel touches."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from math import gcd, prod

from linefill.executor.memory import Unseen, steering_buffers
from linefill.executor.runner import Runner
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.ir import Kernel
from linefill.model.launch import Buffer, Launch

MOST_ROUNDS = 12

_EXACT_ROUNDS = 4
_FIRST_LIMIT, _LAST_LIMIT = 5_000_000, 30_000_000  # warp instructions for one group
_BUDGET_LANE_INSTRUCTIONS = 100_000_000  # for one round: a fifth of a second or so


def with_settled_sizes(kernel: Kernel, launch: Launch, device: Device, runaway_limit: int | None) -> Launch:
    """A large launch is sized from its corners and a spread of other groups, so it may fall short.

    Long groups are cut off, so that an endless loop does not reach the runaway limit here too.
    """
    assumed = [name for name, buffer in _buffers(launch).items() if buffer.size_assumed]
    if not assumed:
        return launch
    steering = steering_buffers(kernel, launch)
    sized = grown(launch, dict.fromkeys(assumed, 0))
    last_limit = min(runaway_limit or _LAST_LIMIT, _LAST_LIMIT)
    limit = min(last_limit, _FIRST_LIMIT)
    for round_ in range(MOST_ROUNDS):
        runner = Runner(kernel, sized, device, limit, Unseen.NOTHING)
        _run_sample(runner)
        wanted = runner.wanted_sizes()
        if not steering.isdisjoint(wanted):
            sized = grown(sized, with_room(sized, wanted, round_))
        elif runner.stopped[0] and limit < last_limit and round_ < MOST_ROUNDS - 1:
            limit = last_limit
        elif runner.stopped[0]:  # what an endless loop touches is no measure
            return grown(sized, {n: _buffers(launch)[n].size_bytes for n in assumed if n not in steering})
        else:
            sized = grown(sized, wanted)
            untouched = [name for name in assumed if not _buffers(sized)[name].size_bytes]
            return grown(sized, {name: _element_bytes(launch, name) for name in untouched})
    raise endless_growth(launch, wanted)


def with_room(launch: Launch, wanted: Mapping[str, int], round_: int) -> dict[str, int]:
    """A walk that stops on the data gets only one step further each round, so later rounds add to spare."""
    spare = 0 if round_ < _EXACT_ROUNDS else 4 ** (round_ - _EXACT_ROUNDS + 1)
    return {name: size + spare * _element_bytes(launch, name) for name, size in wanted.items()}


def _element_bytes(launch: Launch, name: str) -> int:
    return next(
        parameter.type.size_bytes for parameter in launch.signature.parameters if parameter.name == name
    )


def grown(launch: Launch, sizes: Mapping[str, int]) -> Launch:
    larger = {name: replace(_buffers(launch)[name], size_bytes=size) for name, size in sizes.items()}
    return replace(launch, arguments={**launch.arguments, **larger})


def endless_growth(launch: Launch, wanted: Mapping[str, int]) -> InputError:
    name = next(iter(wanted))
    return InputError(
        f"the size of `{name}` cannot be worked out: with made-up contents, the kernel reads past any end",
        f"Give `{name}` a count, and contents that the kernel expects.",
        launch.name or launch.source.name,
    )


def _buffers(launch: Launch) -> dict[str, Buffer]:
    return {name: argument for name, argument in launch.arguments.items() if isinstance(argument, Buffer)}


def _run_sample(runner: Runner) -> None:
    counts = runner.launch.group_counts
    ends = [{0, max(count - 2, 0), count - 1} if len(counts) == 1 else {0, count - 1} for count in counts]
    corners = {sum(index * prod(counts[:axis]) for axis, index in enumerate(ids)) for ids in product(*ends)}
    for corner in sorted(corners):
        list(runner.execute(range(corner, corner + 1)))
    each = max(runner.fields.spent * runner.device.warp_width // len(corners), 1)
    affordable = _BUDGET_LANE_INSTRUCTIONS // each
    if len(corners) == prod(counts) or not affordable:
        return
    step = -(-prod(counts) // affordable)
    while gcd(step, counts[0]) > 1:  # or every sampled group would lie in one column
        step += 1
    runner.reset()
    start = runner.fields.spent
    for _ in runner.execute(range(0, prod(counts), step)):
        if (runner.fields.spent - start) * runner.device.warp_width > 4 * _BUDGET_LANE_INSTRUCTIONS:
            break
