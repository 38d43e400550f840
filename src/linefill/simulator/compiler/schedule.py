"""The order in which a warp issues a segment: loads as early as they can go, then a wait for them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from linefill.model.device import Device
from linefill.model.ir import Access, Instruction
from linefill.simulator.compiler import operations as ops
from linefill.simulator.compiler.costs import Costs
from linefill.simulator.compiler.dataflow import names
from linefill.simulator.compiler.operations import Cost
from linefill.simulator.compiler.requests import Requests, Transfer, access_of
from linefill.simulator.engine.program import CACHE_LOADS, LOCAL_LOADS


@dataclass
class Phase:
    """A wait, then arithmetic, then transfers."""

    waits: int = 0
    cost: Cost = ops.FREE
    transfers: list[Transfer] = field(default_factory=list)


@dataclass
class Schedule:
    phases: list[Phase]
    in_flight: dict[str, int]  # loaded values that nothing in the segment waited for


def queue_of(access: Access, device: Device) -> int:
    return LOCAL_LOADS if access.space == "local" and device.local.dedicated else CACHE_LOADS


class Scheduler:
    def __init__(self, instructions: Sequence[Instruction], costs: Costs, requests: Requests) -> None:
        self.costs, self.requests, self.device = costs, requests, requests.device
        self.waiting = [instruction for instruction in instructions if instruction.opcode != "phi"]
        self.accesses = [instruction for instruction in instructions if instruction.access]
        # Merged loads go where the first one stood, and merged stores where the last one did.
        self.transfers = {
            id(self.accesses[(min if self._loads(transfer) else max)(transfer.rows)]): transfer
            for transfer in requests.transfers(self.accesses)
        }
        self.in_flight: dict[str, int] = {}
        self.words_in_flight = {CACHE_LOADS: 0, LOCAL_LOADS: 0}

    def schedule(self) -> Schedule:
        phases = [self._issue_what_is_ready(0)]
        while self.waiting:
            needed = self._queues(self.in_flight.get(name, 0) for name in names(self.waiting[0]))
            waits = needed or self._queues(self.in_flight.values())
            self.in_flight = {name: queue for name, queue in self.in_flight.items() if not queue & waits}
            self.words_in_flight = {q: 0 if q & waits else words for q, words in self.words_in_flight.items()}
            phases.append(self._issue_what_is_ready(waits))
        return Schedule(phases, self.in_flight)

    @staticmethod
    def _queues(queues: Iterable[int]) -> int:
        return sum(set(queues))

    def _loads(self, transfer: Transfer) -> bool:
        return access_of(self.accesses[transfer.rows[0]]).kind != "store"

    def _issue_what_is_ready(self, waits: int) -> Phase:
        phase, later = Phase(waits), list[Instruction]()
        held_back: set[str] = set()
        held_accesses: list[Access] = []
        depths: dict[str, float] = {}
        for instruction in self.waiting:
            transfer = self.transfers.get(id(instruction))
            if self._blocked(instruction, transfer, held_back, held_accesses) or (
                later and not instruction.name and not instruction.access  # branches and barriers come last
            ):
                later.append(instruction)
                held_back.update(self._results(instruction, transfer))
                held_accesses += [instruction.access] if instruction.access else []
                continue
            cost = self.costs.of(instruction)
            if transfer:
                cost = Cost(others=len(list(transfer.pieces())), depth=0)
                self._send(phase, transfer)
            depth = cost.depth + max((depths.get(name, 0) for name in names(instruction)), default=0)
            depths[instruction.name or ""] = depth
            phase.cost = phase.cost.then(cost)._replace(depth=max(phase.cost.depth, depth))
        self.waiting = later
        return phase

    def _results(self, instruction: Instruction, transfer: Transfer | None) -> list[str]:
        members = [self.accesses[row] for row in transfer.rows] if transfer else [instruction]
        return [member.name for member in members if member.name]

    def _blocked(
        self, instruction: Instruction, transfer: Transfer | None, held_back: set[str], held: list[Access]
    ) -> bool:
        members = [self.accesses[row] for row in transfer.rows] if transfer else [instruction]
        # A merged load needs only the address of the instruction in whose place it stands.
        needs = [instruction] if transfer and self._loads(transfer) else members
        if any(name in held_back or name in self.in_flight for member in needs for name in names(member)):
            return True
        if not transfer:
            return False
        access = access_of(instruction)
        if any(self.requests.must_stay_in_order(earlier, access) for earlier in held):
            return True
        words = self.words_in_flight[queue_of(access, self.device)]
        return access.kind == "load" and words >= self.device.compiler.registers_for_loads

    def _send(self, phase: Phase, transfer: Transfer) -> None:
        phase.transfers.append(transfer)
        first = self.accesses[transfer.rows[0]]
        used = [name for name in self._results(first, transfer) if self.costs.dataflow.users[name]]
        if used:
            queue = queue_of(access_of(first), self.device)
            self.in_flight |= dict.fromkeys(used, queue)
            self.words_in_flight[queue] += -(-transfer.size_bytes // self.device.occupancy.register_bytes)


def schedule_segments(
    segments: Sequence[Sequence[Instruction]], costs: Costs, requests: Requests
) -> list[list[Phase]]:
    schedules = [Scheduler(instructions, costs, requests).schedule() for instructions in segments]
    in_flight = {name: queue for schedule in schedules for name, queue in schedule.in_flight.items()}
    carried = list(in_flight)
    while carried:
        name = carried.pop()
        for user in costs.dataflow.users[name]:
            if user.opcode == "phi" and user.name and user.name not in in_flight:
                in_flight[user.name] = in_flight[name]
                carried.append(user.name)
    for instructions, schedule in zip(segments, schedules, strict=True):
        own = {instruction.name for instruction in instructions if instruction.opcode != "phi"}
        needed = {name for user in instructions if user.opcode != "phi" for name in names(user)} - own
        schedule.phases[0].waits = sum({in_flight.get(name, 0) for name in needed})
    return [schedule.phases for schedule in schedules]
