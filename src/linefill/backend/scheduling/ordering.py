"""The order in which a warp issues a region: loads as early as they can go, then a wait for them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil

from linefill.backend.cost import FREE, Cost
from linefill.backend.schedule import Phase, Queue, Transfer
from linefill.backend.scheduling.costs import Costs, jumps
from linefill.backend.scheduling.merging import Merging
from linefill.backend.scheduling.regions import Part
from linefill.backend.scheduling.transfers import transfer_of
from linefill.ir.function import Access, Instruction, access_of
from linefill.ir.opcodes import Opcode

LOOK_AHEAD = 2000  # instructions; it keeps the work linear in a huge unrolled kernel

_ALL_QUEUES: frozenset[Queue] = frozenset(("cache", "local"))


@dataclass(frozen=True)
class _Node:
    """An instruction, or several that were merged into a transfer."""

    instruction: Instruction
    needs: tuple[str, ...]
    results: tuple[str, ...]
    transfer: Transfer | None = None
    holds: str | None = None  # the predicate that must outlast this load, for what follows it


def phases_of(
    regions: Sequence[Sequence[Part]],
    unroll_factors: Sequence[int],
    costs: Costs,
    merging: Merging,
    registers_for_loads: int,
) -> list[list[Phase]]:
    """A region that needs a value which an earlier one left on its way starts by waiting for it."""
    orders = [
        _Order(*pair, costs, merging, registers_for_loads)
        for pair in zip(regions, unroll_factors, strict=True)
    ]
    in_flight: dict[str, frozenset[Queue]] = {}
    for order in orders:
        in_flight |= order.left_over | {name: frozenset([queue]) for name, queue in order.in_flight.items()}
    carried = list(in_flight)
    while carried:
        name = carried.pop()
        for user in costs.target.def_use.users[name]:
            if user.opcode is Opcode.PHI and user.name and user.name not in in_flight:
                in_flight[user.name] = in_flight[name]
                carried.append(user.name)
    for order in orders:
        awaited = [in_flight[name] for name in order.inputs - order.left_over.keys() if name in in_flight]
        order.phases[0] = replace(order.phases[0], waits=frozenset().union(*awaited))
    return [order.phases for order in orders]


def _nodes(part: Part, costs: Costs, merging: Merging) -> Iterable[_Node]:
    """Merged loads go where the first one stood, and merged stores where the last one did."""
    accesses = [instruction for instruction in part.instructions if instruction.access]
    known = merging.known_values(accesses)
    forwarded = {id(accesses[row]): value for row, value in known.items()}
    runs = {}
    for each in merging.runs(accesses, known):
        stores = access_of(accesses[each.rows[0]]).kind == "store"
        runs[id(accesses[(max if stores else min)(each.rows)])] = each
    work = [i for i in part.instructions if i.access or costs.of(i).issued]
    holds = part.predicate if work and work[-1].opcode is not Opcode.LOAD else None
    for instruction in part.instructions:
        if not instruction.access:
            yield _Node(instruction, tuple(instruction.inputs), (instruction.name or "",))
        elif id(instruction) in forwarded:
            yield _Node(instruction, (forwarded[id(instruction)],), (instruction.name or "",))
        elif run := runs.get(id(instruction)):
            members = [accesses[row] for row in run.rows]
            needs = [name for m in members if not m.name or m is instruction for name in m.inputs]
            results = tuple(member.name for member in members if member.name)
            transfer = transfer_of(run, part.segment, merging.target)
            yield _Node(
                instruction, (*needs, part.predicate or "-"), results, transfer, holds if results else None
            )


class _Order:
    """A list scheduler: each phase takes every instruction that need not wait for a load."""

    def __init__(
        self,
        region: Sequence[Part],
        unroll_factor: int,
        costs: Costs,
        merging: Merging,
        registers_for_loads: int,
    ) -> None:
        self._registers_for_loads = registers_for_loads
        self._unroll_factor, self._costs, self._merging = unroll_factor, costs, merging
        self._device, self._control = costs.target.device, costs.target.table.control
        self._waiting = [
            node
            for part in region
            for node in _nodes(part, costs, merging)
            if part is not region[0] or node.instruction.opcode is not Opcode.PHI
        ]
        self.inputs = {name for node in self._waiting for name in node.needs}
        self.inputs -= {name for node in self._waiting for name in node.results}
        self.in_flight: dict[str, Queue] = {}  # loaded values that nothing has waited for
        self._registers_in_flight: defaultdict[Queue, int] = defaultdict(int)
        self._held_predicates: set[str] = set()
        self._most_in_flight: dict[Queue, float] = {}
        self.phases = [self._issue_what_is_ready(frozenset())]
        while self._waiting:
            waits = frozenset(self.in_flight[n] for n in self._waiting[0].needs if n in self.in_flight)
            self.phases.append(self._issue_what_is_ready(waits or _ALL_QUEUES))
        self.left_over: dict[str, frozenset[Queue]] = {}
        if unroll_factor > 1:  # the last iterations may not have waited
            queues = frozenset(queue for phase in self.phases for queue in phase.waits)
            self.left_over = {name: queues for part in region for i in part.instructions if (name := i.name)}

    def _issue_what_is_ready(self, waits: frozenset[Queue]) -> Phase:
        self.in_flight = {name: queue for name, queue in self.in_flight.items() if queue not in waits}
        self._registers_in_flight.update(dict.fromkeys(waits, 0))
        self._held_predicates.clear()
        registers_before = sum(self._registers_in_flight.values())
        self._most_in_flight = self._even_shares() if self._control.spreads_loads else {}
        total, transfers, later = FREE, list[Transfer](), list[_Node]()
        charges: list[tuple[Instruction, Cost]] = []
        held_back: set[str] = set()
        held_accesses: list[Access] = []
        depths: dict[str, float] = {}
        ends: list[float] = []  # for each instruction, the depth by which it and all before it are done
        window = self._device.arithmetic.window_instructions
        for node in self._waiting[:LOOK_AHEAD]:
            instruction = node.instruction
            ends_region = not instruction.name and not instruction.access  # a branch, a barrier or a fence
            if (
                not held_back.isdisjoint(node.needs)
                or not self.in_flight.keys().isdisjoint(node.needs)
                or (later and ends_region)
                or self._is_blocked(node, held_accesses)
            ):
                later.append(node)
                held_back.update(node.results)
                held_accesses += [instruction.access] if instruction.access else []
                continue
            if node.transfer:
                transfers.append(node.transfer)
                self._held_predicates.update(filter(None, [node.holds]))
            cost = self._send(node, node.transfer) if node.transfer else self._unrolled_cost(instruction)
            charges.append((instruction, cost))
            depth = cost.depth + max((depths.get(name, 0) for name in node.needs), default=0)
            if window and cost.issued > 0:  # registers limit how far a compiler interleaves
                depth = max(depth, cost.depth + (ends[-window] if len(ends) >= window else 0))
                ends += [max([depth, *ends[-1:]])] * round(cost.issued)
            depths[instruction.name or ""] = depth
            refetches = jumps(instruction) and self._unroll_factor == 1
            total = total.then(cost).with_depth(
                max(total.depth, depth) + refetches * self._control.jump_depth
            )
        self._waiting = later + self._waiting[LOOK_AHEAD:]
        filled = sum(self._registers_in_flight.values()) - registers_before
        return Phase(waits, total, tuple(transfers), filled, tuple(charges))

    def _even_shares(self) -> dict[Queue, float]:
        """The registers that a turn fills, in each queue whose ready loads need several turns."""
        ready: Counter[Queue] = Counter()
        blocked = set(self.in_flight)
        for node in self._waiting[:LOOK_AHEAD]:
            if not blocked.isdisjoint(node.needs):
                blocked.update(node.results)
            elif node.transfer and node.results:
                blocked.update(node.results)
                ready[self._queue(node.transfer.access)] += self._registers_of(node.transfer)
        most = self._registers_for_loads
        return {queue: n / ceil(n / most) for queue, n in ready.items() if n > most}

    def _registers_of(self, transfer: Transfer) -> int:
        return -(-transfer.size_bytes // self._device.occupancy.register_bytes)

    def _unrolled_cost(self, instruction: Instruction) -> Cost:
        cost, factor = self._costs.of(instruction), self._unroll_factor
        if factor > 1 and jumps(instruction):  # it also takes back what the counter was charged in full
            counter = self._control.loop_instructions
            return Cost(others=(cost.issued + counter) / factor - counter, depth=0)
        return cost.times(1 / factor) if instruction.name in self._costs.running_pointers else cost

    def _queue(self, access: Access) -> Queue:
        return "local" if access.space == "local" and self._device.local.dedicated else "cache"

    def _is_blocked(self, node: _Node, held_accesses: list[Access]) -> bool:
        """Whether an access waits, though its operands are there."""
        access = node.instruction.access
        if not access or not node.transfer:
            return False
        queue = self._queue(access)
        most = self._most_in_flight.get(queue, self._registers_for_loads)
        if access.kind == "load" and self._registers_in_flight[queue] >= most:
            return True
        if node.holds and 0 < self._control.held_predicates < len(self._held_predicates | {node.holds}):
            return True
        return any(self._merging.must_stay_in_order(earlier, access) for earlier in held_accesses)

    def _send(self, node: _Node, transfer: Transfer) -> Cost:
        if used := [name for name in node.results if self._costs.target.def_use.users[name]]:
            queue = self._queue(transfer.access)
            self.in_flight |= dict.fromkeys(used, queue)
            self._registers_in_flight[queue] += self._registers_of(transfer)
        is_global = transfer.access.space in ("global", "constant")
        request = self._control.global_request if is_global else self._control.request
        return request.times(len(list(transfer.pieces())))
