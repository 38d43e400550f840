"""Runs one kernel again and again in its arguments' own memory, as a driver does."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import NamedTuple

from linefill.executor.checking import Checker, Scope
from linefill.executor.execution import limit_to_end
from linefill.executor.exploits import for_checking, hidden_faults, with_faults
from linefill.executor.machine import users_faults
from linefill.executor.runner import Runner
from linefill.ir.analyses.steering import steering_bytes
from linefill.ir.kernel import Kernel
from linefill.ir.reader import as_written
from linefill.model.device import Device
from linefill.model.fault import Fault
from linefill.model.launch import Argument, Buffer, Bytes, Image, Launch, Value

_EXPECTED_PASSES = 100  # a program mostly launches a kernel many times
_KEPT_SHAPES = 16


class Outcome(NamedTuple):
    printed: str
    faults: tuple[Fault, ...]  # those of an earlier launch may be left out, or come again
    finished: bool  # false after a runaway


class InPlace:
    """Setting a launch up takes longer than running a small one, so that is kept for each shape of launch."""

    def __init__(
        self, kernel: Kernel, device: Device, runaway_limit: int | None = None, checks: bool = False
    ) -> None:
        self._kernel, self._device, self._limit, self._checks = kernel, device, runaway_limit, checks
        self._steering = steering_bytes(kernel.function)
        self._runs: Kernel | None = None
        self._hidden: tuple[Fault, ...] = ()
        self._runners: dict[Hashable, Runner] = {}  # the most recently used last

    def run(self, launch: Launch, variables: dict[str, Bytes], tick: Callable[[], None]) -> Outcome:
        """Writes to the arrays that the buffers' `contents` give, and to the program's `variables`.

        `tick` is called about ten times a second, and may raise to give the launch up.
        """
        shape = (
            launch.global_size,
            launch.local_size,
            launch.offset,
            *map(_shape, launch.arguments.values()),
        )
        runner = self._runners.pop(shape, None) or self._set_up(launch, self._limit)
        faults_before = runner.fields.faults_seen
        self._execute(runner, launch, variables, tick)
        if runner.stopped[0] and self._checks and not self._limit:
            longer = limit_to_end(runner, self._kernel)
            if longer > runner.runaway_limit:
                runner, faults_before = self._set_up(launch, longer), 0
                self._execute(runner, launch, variables, tick)
        runner.launch = launch  # a rerun that looks into a fault must not write to the buffers
        faults = users_faults(runner) if runner.fields.faults_seen > faults_before else ()
        self._keep_results(runner, variables)
        if not runner.stopped[0]:
            self._runners[shape] = runner
            if len(self._runners) > _KEPT_SHAPES:
                del self._runners[next(iter(self._runners))]
        return Outcome(runner.printed(), with_faults(faults, self._hidden), not runner.stopped[0])

    def _set_up(self, launch: Launch, limit: int | None) -> Runner:
        kernel, device = self._kernel, self._device
        if self._checks:
            self._runs = self._runs or for_checking(kernel, launch, device)
            return Checker(self._runs, launch, device, limit, Scope.EVERYTHING, passes=_EXPECTED_PASSES)
        if self._runs is None:
            self._hidden = hidden_faults(kernel, launch, device)
            self._runs = as_written(kernel.inlined, kernel.warp_width) if self._hidden else kernel
        return Runner(self._runs, _with_buffers_given_up(launch), device, limit, passes=_EXPECTED_PASSES)

    def _execute(
        self, runner: Runner, launch: Launch, variables: dict[str, Bytes], tick: Callable[[], None]
    ) -> None:
        """The checks may run a launch several times, so they work on copies."""
        held = {number: variables[symbol] for symbol, number in _variables(runner) if symbol in variables}
        steered_by = self._steering_values(runner.launch)
        runner.restart(launch if self._checks else _with_buffers_given_up(launch), held)
        if self._steering_values(launch) != steered_by:
            runner.foresee()
        for _ in runner.execute_all():
            tick()

    def _steering_values(self, launch: Launch) -> list[bytes]:
        """The parts of the by-value arguments that reach an address or a branch."""
        pairs = zip(self._kernel.function.arguments, launch.arguments.values(), strict=True)
        return [
            given.data[part]
            for operand, given in pairs
            if isinstance(given, Value)
            for part in self._steering.get(operand.name or "", ())
        ]

    def _keep_results(self, runner: Runner, variables: dict[str, Bytes]) -> None:
        memory = runner.memory
        variables.update({symbol: memory.contents[number] for symbol, number in _variables(runner)})
        for number, given in memory.given.items() if self._checks else ():
            buffer = given.texels if isinstance(given, Image) else given
            if isinstance(buffer, Buffer) and number in memory.written:
                buffer.contents(buffer.size_bytes)[:] = memory.contents[number]


def _variables(runner: Runner) -> list[tuple[str, int]]:
    """The symbols and regions of the program-scope variables."""
    symbols = (variable.symbol for variable in runner.kernel.variables if variable.space == "global")
    return [(symbol, runner.placement.numbers[symbol]) for symbol in symbols]


def _shape(argument: Argument) -> Hashable:
    match argument:
        case Buffer():
            return argument.size_bytes, argument.pointer_offset_bytes
        case Image():
            return *(
                value for name, value in vars(argument).items() if name != "texels"
            ), argument.texel_bytes
        case Value():
            return None
    return argument


def _with_buffers_given_up(launch: Launch) -> Launch:
    """A runner copies a buffer that it may write, unless it owns the contents."""

    def given_up(argument: Argument) -> Argument:
        if isinstance(argument, Image):
            return replace(argument, texels=replace(argument.texels, owns_contents=True))
        return replace(argument, owns_contents=True) if isinstance(argument, Buffer) else argument

    return replace(launch, arguments={name: given_up(each) for name, each in launch.arguments.items()})
