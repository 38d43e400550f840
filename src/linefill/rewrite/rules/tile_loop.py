"""Has a group fetch a loop's operands together, a tile at a time through __local memory.

Each is then loaded once for the group, along its rows, and by many work-items at once. The loop uses them in
the old order.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import prod
from typing import NamedTuple

from linefill.frontend.syntax import Node
from linefill.rewrite.source.accesses import buffers_of, is_only_read
from linefill.rewrite.source.editing import CannotRewriteError, require, tight
from linefill.rewrite.source.loops import Counted, counted, innermost_loops
from linefill.rewrite.source.nodes import (
    ELEMENT_BYTES,
    always_runs,
    bare,
    callee,
    dimension_of,
    may_fail,
    role_of,
    type_name,
)
from linefill.rewrite.source.polynomials import Polynomial
from linefill.rewrite.source.teamwork import BARRIER, Teamwork
from linefill.rewrite.source.wide import is_buffer_element
from linefill.rewrite.variant import NO_OVERLAP, Proposal, Variant, value_of

# A group's shape and the rounds of one tile, by the range's dimensions. A 1-D range gains one, of helpers.
PLANS = {1: (((32, 8), 128), ((8, 32), 256)), 2: (((32, 32), 32), ((16, 16), 16))}
UNROLLED = 16


class _Tile(NamedTuple):
    name: str
    loads: list[Node]
    place: Polynomial  # the index
    dimension: int | None  # the one whose id the index follows
    has_rounds_in_rows: bool  # its rows run along the loop, as the buffer's do


def propose(variant: Variant) -> Iterator[Proposal]:
    subject = variant.subject
    require(variant.device.local.dedicated and not (variant.may_overlap or variant.edge_function))
    for loop in filter(None, (counted(subject, statement) for statement in innermost_loops(subject))):
        for shape, depth in PLANS.get(len(variant.axes), ()):
            with suppress(CannotRewriteError):
                tiling = _Tiling(variant, loop, shape, depth)
                names = ", ".join(dict.fromkeys(bare(t.loads[0].children[0]).name for t in tiling.tiles))
                message = f"Had each group fetch {names} into __local memory, {depth} rounds at a time."
                yield Proposal(tiling.variant(), message, (NO_OVERLAP,))


class _Tiling:
    def __init__(self, variant: Variant, loop: Counted, shape: tuple[int, int], depth: int) -> None:
        self._variant, self._loop, self._shape, self._depth = variant, loop, shape, depth
        self._subject, self._taken = variant.subject, set[str]()
        self._is_flat = len(variant.axes) == 1
        helps = "get_local_id(1)" * self._is_flat
        self._team = Teamwork(variant.subject, variant.algebra, loop, self._taken, helps)
        rounds = variant.algebra.formula(loop.rounds(variant.algebra)) or "0"
        require((value_of(rounds, variant.launch) or 0) >= depth)
        names = ("tile_start", "tile_step", "tile_rounds", "tile_slot")
        self._start, self._step, self._rounds, self._slot = (self._fresh(name) for name in names)
        self.tiles: list[_Tile] = []
        for node in loop.body.walk():
            self._note(node)
        require(any(tile.dimension is not None for tile in self.tiles))

    def _fresh(self, name: str) -> str:
        return self._subject.fresh(name, self._taken)

    def _note(self, load: Node) -> None:
        """Every round must make it, so that the tile holds nothing that the old code left unread."""
        subject, loop = self._subject, self._loop
        is_loaded = is_buffer_element(load) and role_of(load) == "read"  # a vload only takes its address
        if not (is_loaded and always_runs(load, loop.body) and subject.is_pure(load)):
            return
        buffer, index = bare(load.children[0]).declaration, self._variant.algebra.of(load.children[1])
        if buffer is None or buffer not in buffers_of(subject) or not is_only_read(subject, buffer):
            return
        if subject.changes_to(buffer):  # each work-item may have moved it to a place of its own
            return
        ids = [atom for atom in index.atoms if callee(atom) == "get_global_id"]
        is_known = self._variant.algebra.code(
            index, lambda atom: "0" if atom in (*ids, loop.counter) else None
        )
        if len(ids) > 1 or loop.counter not in index.atoms or not is_known:
            return
        for tile in self.tiles:
            if tile.place == index and bare(tile.loads[0].children[0]).declaration is buffer:
                tile.loads.append(load)
                return
        dimension = dimension_of(ids[0]) if ids else None
        is_across = dimension is not None and index.along(dimension)[0].constant == 1
        self.tiles.append(_Tile(self._fresh(f"{buffer.name}_tile"), [load], index, dimension, not is_across))

    def variant(self) -> Variant:
        variant, editor, team = self._variant, self._subject.editor, self._team
        start = self._start
        lines = [
            f"const int {self._rounds} = min({self._depth}, {team.end} - {start});",
            *map(self._fetch, self.tiles),
            BARRIER,
            self._use(),
            BARRIER,
        ]
        head = f"for (int {start} = {team.start}; {start} < {team.end}; {start} += {self._depth})"
        declarations = list(map(self._declaration, self.tiles))
        body = team.body(declarations, [editor.block(head, lines)], self._shape)
        return variant.in_teams(body, self._shape)

    def _declaration(self, tile: _Tile) -> str:
        """Rows that lanes read side by side are padded, for the banks. The others are read as vectors."""
        if tile.dimension is None:
            sizes = f"[{self._depth}]"
        elif tile.has_rounds_in_rows:
            sizes = f"[{self._shape[tile.dimension]}][{self._depth + (tile.dimension == 0)}]"
        else:
            sizes = f"[{self._depth}][{self._shape[tile.dimension]}]"
        return f"__local {type_name(tile.loads[0])} {tile.name}{sizes} __attribute__((aligned(16)));"

    def _element(self, tile: _Tile, item: str, step: str) -> str:
        if tile.dimension is None:
            return f"{tile.name}[{step}]"
        return f"{tile.name}[{item}][{step}]" if tile.has_rounds_in_rows else f"{tile.name}[{step}][{item}]"

    def _fetch(self, tile: _Tile) -> str:
        editor, slot, threads = self._subject.editor, self._slot, prod(self._shape)
        side = 1 if tile.dimension is None else self._shape[tile.dimension]
        row = self._depth if tile.has_rounds_in_rows else side
        if side * self._depth == threads and row == self._shape[0]:
            return "\n".join(self._copy(tile, "get_local_id(0)", "get_local_id(1)"))
        across, down = (slot, "0") if tile.dimension is None else (f"{slot} % {row}", f"{slot} / {row}")
        head = f"uint {slot} = get_local_id(1) * {self._shape[0]} + get_local_id(0)"
        copy = self._copy(tile, across, down)
        if (parts := side * self._depth // threads) == 0:
            return editor.block("", [f"{head};", editor.block(f"if ({slot} < {side * self._depth})", copy)])
        part = self._subject.fresh("tile_part", set())
        lines = [f"{head} + {part} * {threads};", *copy]
        return "#pragma unroll\n" + editor.block(f"for (int {part} = 0; {part} < {parts}; {part}++)", lines)

    def _copy(self, tile: _Tile, across: str, down: str) -> list[str]:
        """Of one element, at this place in the tile. Past a ragged end, the last one is fetched again."""
        item, step = (down, across) if tile.has_rounds_in_rows else (across, down)
        load, counter = tile.loads[0], self._loop.counter
        values = {counter: f"{self._start} + min((int){tight(step)}, {self._rounds} - 1)"}
        if (axis := tile.dimension) is not None:
            own = f"(int)get_group_id({axis}) * {self._shape[axis]} + (int){tight(item)}"
            own = f"min({own}, {self._team.limits[axis]} - 1)" if axis in self._team.limits else own
            values |= {atom: own for atom in tile.place.atoms if callee(atom)}
        stem = bare(load.children[0]).name
        names = {atom: self._fresh(f"{stem}_{counter.name if atom is counter else 'id'}") for atom in values}
        type_ = "long" if load.children[1].type.endswith("long") else "int"
        index = self._variant.algebra.code(tile.place, names.get)
        return [
            *(f"const {type_} {names[atom]} = {value};" for atom, value in values.items()),
            f"{self._element(tile, item, step)} = {self._subject.editor.of(load.children[0])}[{index}];",
        ]

    def _use(self) -> str:
        subject, editor, loop, step = self._subject, self._subject.editor, self._loop, self._step
        edits = {
            load: self._element(tile, f"get_local_id({tile.dimension})", step)
            for tile in self.tiles
            for load in tile.loads
        }
        rest = [node for node in loop.body.walk() if not any(load.holds(node) for load in edits)]
        is_named = any(node.declaration is loop.counter for node in rest)
        counter = f"{type_name(loop.counter)} {loop.counter.name} = {self._start} + {step};"
        head = f"for (int {step} = 0; {step} < {self._rounds}; {step}++)"
        text = editor.block(head, [*[counter] * is_named, editor.contents(loop.body, edits.get)])
        text = f"#pragma unroll {UNROLLED}\n{text}"
        # Where idle work-items can do no harm they go along, so that merged ones can share their loads.
        is_risky = subject.has_effect(loop.body) or any(
            may_fail(n) or subject.definition_called(n) or (n.declaration and n.type not in ELEMENT_BYTES)
            for n in rest
        )
        is_skipped = self._team.active and (self._is_flat or is_risky)
        return editor.block(f"if ({self._team.active})", [text]) if is_skipped else text
