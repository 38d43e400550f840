"""Assembles each segment's function, and the module that holds them."""

from contextlib import suppress
from functools import partial, reduce

from linefill.executor.codegen import control, runtime_calls
from linefill.executor.codegen.accesses import record_words, write_access
from linefill.executor.codegen.lanes import acts_for_each_lane
from linefill.executor.codegen.operations import write_operation
from linefill.executor.codegen.plan import Plan
from linefill.executor.codegen.support import support_for_host
from linefill.executor.codegen.widening import NeedsScalarLanes, WideWriter, lanes_at_once
from linefill.executor.codegen.writer import Writer
from linefill.executor.state import Group, Status, Warp
from linefill.ir.analyses.liveness import members
from linefill.ir.builder import constant, named
from linefill.ir.function import Instruction, Operand
from linefill.ir.opcodes import TERMINATORS, Opcode
from linefill.ir.types import I1, I32

_NOT_WRITTEN = TERMINATORS | {Opcode.PHI, Opcode.ALLOCA, Opcode.FENCE}


def write_module(plan: Plan, in_vectors: bool) -> str:
    functions = [_written(plan, index, in_vectors) for index in range(len(plan.segments))]
    runtime = runtime_calls.declarations(lanes_at_once(plan.warp_width))
    parts = [str(support_for_host(plan.kernel.support)), runtime, control.entry_points(plan)]
    return "\n".join([*parts, *functions])


def _written(plan: Plan, index: int, in_vectors: bool) -> str:
    if in_vectors and lanes_at_once(plan.warp_width) > 1:
        with suppress(NeedsScalarLanes):
            return _Function(WideWriter(plan, index)).written()
    return _Function(Writer(plan, index)).written()


class _Function:
    def __init__(self, writer: Writer) -> None:
        self._writer, self._plan = writer, writer.plan
        self._index, self._segment = writer.index, writer.segment
        self._mask = writer.plan.mask_type.text
        self._divergent = writer.plan.uniformity.divergent[writer.index]
        self._choices: dict[int, Operand] = {}  # by successor: i1, the lane goes there
        self._gathered: dict[str, str] = {}  # masks that are ORed over the lanes, by the result's name

    def written(self) -> str:
        writer = self._writer
        self._write_instructions()
        self._write_choices()
        self._write_values()
        ending = self._sweep() + self._ending()
        parameters = control.parameters(self._plan)
        header = f"define internal {control.CONVENTION} i64 @segment.{self._index}({parameters})"
        lines = [*writer.allocas.text, *self._opening(), *writer.shared.text, *self._lanes()]
        return "\n".join([f"{header} nounwind noinline {{\nentry:", *lines, *writer.after.text, *ending, "}"])

    def _write_instructions(self) -> None:
        plan, writer = self._plan, self._writer
        rows = {id(instruction): row for row, instruction in enumerate(self._segment.accesses)}
        for instruction in self._segment.instructions:
            if instruction.opcode in _NOT_WRITTEN:
                continue
            is_varying = any(map(plan.is_varying, (instruction.name, *instruction.inputs)))
            writer.in_lanes = plan.warp_width == 1 or is_varying or acts_for_each_lane(instruction)
            if instruction.access or instruction.access_kind:
                result = write_access(writer, instruction, rows.get(id(instruction)))
            else:
                result = write_operation(writer, instruction)
            if result:
                writer.define(instruction.name, result)
        if self._segment.trap:
            writer.in_lanes = plan.warp_width == 1
            writer.call_if(constant(1, I1), "linefill_trap", constant(self._index), constant(0), constant(0))

    def _write_choices(self) -> None:
        segment, writer = self._segment, self._writer
        if len(segment.successors) < 2:
            return
        branch = segment.instructions[-1]
        writer.in_lanes = self._plan.is_varying(branch.operands[0].name)
        value = writer.freeze(writer.value(branch.operands[0]))
        if branch.opcode is Opcode.BR:
            taken, other = segment.successors
            self._choices = {taken: value, other: writer.binary(Opcode.XOR, value, 1)}
            return
        targets = dict(zip(segment.block.successors, segment.successors, strict=True))
        chosen = constant(segment.successors[0], I32)
        for case, block in zip(branch.operands[1:], branch.blocks[1:], strict=True):
            chosen = writer.select(writer.compare("eq", value, case), constant(targets[block], I32), chosen)
        self._choices = {target: writer.compare("eq", chosen, target) for target in segment.successors}

    def _write_values(self) -> None:
        """Stores what later segments need. All reading comes first: phis change together."""
        plan, writer, liveness = self._plan, self._writer, self._plan.liveness
        kept = liveness.defined[self._index] & liveness.at_end[self._index]
        stores = [(liveness.values[n].name, self._value_of(liveness.values[n])) for n in members(kept)]
        for target, phi, operand in liveness.assignments(self._index):
            if liveness.at_start[target] >> liveness.numbers[phi.name] & 1:
                stores.append((phi.name, self._assigned(target, phi, operand)))
        for name, value in stores:
            if plan.is_varying(name):
                writer.store_row(value, writer.place(name))
            else:
                writer.after.store(value, writer.place(name))

    def _value_of(self, instruction: Instruction) -> Operand:
        return self._writer.value(named(instruction.name or "", instruction.type))

    def _assigned(self, target: int, phi: Instruction, operand: Operand) -> Operand:
        """Lanes that go elsewhere keep the old value, if they need it."""
        writer, liveness = self._writer, self._plan.liveness
        if not liveness.kept_elsewhere(self._index, target) >> liveness.numbers[phi.name] & 1:
            return writer.value(operand)
        writer.in_lanes = self._plan.is_varying(phi.name)
        return writer.select(self._choices[target], writer.value(operand), self._value_of(phi))

    def _opening(self) -> list[str]:
        """Pauses if the queue is full or, at the head of a loop, if the group has run for too long."""
        words = record_words(len(self._segment.accesses), self._plan.warp_width)
        return [
            f"%fuel.at = getelementptr i8, ptr %group, i64 {Group.fuel.offset}",
            "%fuel = load i64, ptr %fuel.at",
            *self._fullness(),
            "%spent = "
            + ("icmp slt i64 %fuel, 0" if self._index in self._plan.loop_heads else "add i1 0, 0"),
            "%pauses = or i1 %full, %spent",
            'br i1 %pauses, label %pause, label %start, !prof !{!"branch_weights", i32 1, i32 20}',
            "pause:",
            f"%status = select i1 %spent, i64 {Status.RAN_AWAY.value}, i64 {Status.QUEUE_FULL.value}",
            *control.pause(self._plan, "pause", self._index, "%status", "%queue"),
            "start:",
            f"%fuel.left = sub i64 %fuel, {self._plan.weights[self._index]}",
            "store i64 %fuel.left, ptr %fuel.at",
            f"store i64 {self._index}, ptr %queue",
            "%mask.at = getelementptr i64, ptr %queue, i64 1",
            f"store {self._mask} {'1' if self._plan.warp_width == 1 else '%mask'}, ptr %mask.at, align 8",
            f"%next = getelementptr i64, ptr %queue, i64 {words}",
        ]

    def _fullness(self) -> list[str]:
        """A swap starts a queue of its own, since it can fail only if other warps run before it."""
        if not self._segment.retries_swap:
            return ["%full = icmp uge ptr %queue, %queue_end"]
        return [
            f"%first.at = getelementptr i8, ptr %warp, i64 {Warp.queue.offset}",
            "%first = load ptr, ptr %first.at",
            "%full = icmp ne ptr %queue, %first",
        ]

    def _lanes(self) -> list[str]:
        body, step = self._writer.each.text, self._writer.step
        if not self._writer.has_lane_work:
            return []
        if self._plan.warp_width == 1:
            return [*body, *(f"{name} = add i64 {value}, 0" for name, value in self._gathered.items())]
        mask = self._mask
        return [
            "br label %lanes\nlanes:",
            f"%left = phi {mask} [ %mask, %start ], [ %left.after, %lanes ]",
            *(f"{name}.before = phi {mask} [ 0, %start ], [ {name}, %lanes ]" for name in self._gathered),
            f"%lowest = call {mask} @llvm.cttz({mask} %left, i1 true)",
            f"%shift = and {mask} %lowest, {-step}",
            f"%lane = {'bitcast' if mask == 'i64' else 'trunc'} {mask} %shift to i64",
            *body,
            *(f"{name} = or {mask} {name}.before, {value}" for name, value in self._gathered.items()),
            "%later = " + (f"add {mask} %left, -1" if step == 1 else f"shl {mask} {-1 << step}, %shift"),
            f"%left.after = and {mask} %left, %later",
            f"%lanes.more = icmp ne {mask} %left.after, 0",
            "br i1 %lanes.more, label %lanes, label %lanes.done\nlanes.done:",
        ]

    def _sweep(self) -> list[str]:
        """If an access missed its region, the runtime finds out which."""
        writer, counts = self._writer, []
        for in_lanes, misses in writer.misses.items():
            if not misses:
                continue
            writer.in_lanes = in_lanes
            any_miss = reduce(partial(writer.binary, Opcode.OR), misses)
            if in_lanes:
                self._gathered["%missed"] = writer.lane_bits(any_miss).text
            counts.append("%missed" if in_lanes else writer.resize(any_miss, writer.mask.type).text)
        if not counts:
            return []
        return [
            f"%misses = or {self._mask} {counts[0]}, {counts[-1]}",
            f"%sweeps = icmp ne {self._mask} %misses, 0",
            "br i1 %sweeps, label %sweep, label %swept\nsweep:",
            "call void @linefill_sweep(ptr %context, ptr %group, ptr %warp, ptr %queue)",
            "br label %swept\nswept:",
        ]

    def _ending(self) -> list[str]:
        plan, index, successors = self._plan, self._index, self._segment.successors
        if self._segment.barrier:
            return control.pause(plan, "barrier", index + 1, Status.AT_BARRIER, "%next")
        if not successors:
            return control.go_apart(plan, index, {}, "end")
        if self._divergent:
            return self._divergent_ending()
        lines = []
        for target in successors[:-1]:
            lines += [
                f"br i1 {self._choices[target].text}, label %go{target}, label %not{target}",
                f"go{target}:",
            ]
            lines += [*control.go_together(plan, index, target, f"go{target}"), f"not{target}:"]
        return lines + control.go_together(plan, index, successors[-1], "go")

    def _divergent_ending(self) -> list[str]:
        writer, (*gathered, last) = self._writer, self._segment.successors
        rest, masks = writer.mask, {}
        for target in gathered:
            masks[target] = f"%taking{target}"
            self._gathered[masks[target]] = writer.lane_bits(self._choices[target]).text
            rest = writer.after.binary(Opcode.XOR, rest, named(masks[target], rest.type))
        return control.go_apart(self._plan, self._index, masks | {last: rest.text}, "go")
