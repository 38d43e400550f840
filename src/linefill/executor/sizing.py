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

_BUDGET_LANE_INSTRUCTIONS = 100_000_000  # for one round: a fifth of a second or so


def with_settled_sizes(kernel: Kernel, launch: Launch, device: Device, runaway_limit: int | None) -> Launch:
    """A large launch is sized from its corners and a spread of other groups, which may fall a little short."""
    assumed = {name: buffer for name, buffer in _buffers(launch).items() if buffer.size_assumed}
    if not assumed:
        return launch
    steering = steering_buffers(kernel, launch)
    launch = grown(launch, dict.fromkeys(assumed, 0))
    for _ in range(MOST_ROUNDS):
        runner = Runner(kernel, launch, device, runaway_limit, Unseen.NOTHING)
        _run_sample(runner)
        wanted = runner.wanted_sizes()
        launch = grown(launch, wanted)
        if steering.isdisjoint(wanted):
            sizes = {name: buffer.size_bytes for name, buffer in _buffers(launch).items() if name in assumed}
            least = {p.name: p.type.size_bytes for p in launch.signature.parameters if sizes.get(p.name) == 0}
            return grown(launch, least)
    raise endless_growth(launch, wanted)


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
