"""Passes a transposing store through a __local tile, so that loads and stores both run along rows."""

from collections.abc import Iterator
from contextlib import suppress

from linefill.frontend.syntax import Node
from linefill.launch import legal_local_size
from linefill.rewrite.source.editing import REMOVED, CannotRewriteError, require
from linefill.rewrite.source.guards import opening_of
from linefill.rewrite.source.items import as_loop_body, uses_global_size, with_ids
from linefill.rewrite.source.nodes import bare, type_name
from linefill.rewrite.variant import Proposal, Variant

SIDES, ROWS = (32, 16), 8


def propose(variant: Variant) -> Iterator[Proposal]:
    subject = variant.subject
    require(subject.ignores_groups and subject.owns_its_ids and variant.device.local.dedicated)
    require(len(variant.axes) == 2 and not (uses_global_size(subject) or variant.edge_function))
    opening = opening_of(subject)
    require(
        len(opening.work) == 1 and not any(g.other and subject.has_effect(g.other) for g in opening.guards)
    )
    store = opening.work[0].children[0] if opening.work[0].kind == "ExprStmt" else None
    if not store or store.operator != "=" or (place := bare(store.children[0])).kind != "ArraySubscriptExpr":
        return
    require("__global" in place.full_type and subject.is_pure(store.children[1]) and subject.is_pure(place))
    # Another work-item works out the place and the guards again, after others have stored.
    again = [place, *(guard.condition for guard in opening.guards)]
    needed = set().union(*map(subject.variables_behind, again))
    declarations = (s for s in opening.setup if s.kind == "DeclStmt" and subject.is_pure(s))
    unused = [statement for statement in declarations if needed.isdisjoint(statement.children)]
    require(not any(map(subject.loads, [*again[1:], *place.children, *set(opening.setup) - set(unused)])))
    index = variant.algebra.of(place.children[1])
    for along in (axis for axis in (0, 1) if index.along(axis)[0].constant in (1, -1)):
        for side in SIDES:
            with suppress(CannotRewriteError):
                message = f"Passed the store through a {side}x{side} tile of __local memory."
                yield Proposal(_tiled(variant, store, unused, along, side), message)


def _tiled(variant: Variant, store: Node, unused: list[Node], along: int, side: int) -> Variant:
    """The store runs `along` one dimension, and the loads are taken to run along the other."""
    subject, editor, taken = variant.subject, variant.subject.editor, set[str]()
    tile, row, lane = subject.fresh("tile", taken), subject.fresh("tile_row", taken), "get_local_id(0)"

    def ids(with_lanes: int) -> dict[int, str]:
        return {
            axis: f"get_group_id({axis}) * {side} + {lane if axis == with_lanes else row}" for axis in (0, 1)
        }

    loading, storing = ids(1 - along), ids(along)
    place, value = (
        editor.of(store.children[0], with_ids(storing)),
        editor.of(store.children[1], with_ids(loading)),
    )
    head = f"for (int {row} = get_local_id(1); {row} < {side}; {row} += {ROWS})"
    second = dict.fromkeys(unused, REMOVED) | {store: f"{place} = {tile}[{lane}][{row}]"}
    lines = [
        f"__local {type_name(store.children[0])} {tile}[{side}][{side + 1}];",
        editor.block(head, [as_loop_body(subject, loading, {store: f"{tile}[{row}][{lane}] = {value}"}.get)]),
        "barrier(CLK_LOCAL_MEM_FENCE);",
        editor.block(head, [as_loop_body(subject, storing, second.get)]),
    ]
    body = editor.at(subject.body, editor.block("", lines))
    tiled = variant.in_teams(body, (side, ROWS), covered=(side, side))
    require(legal_local_size(tiled.launch, variant.device, (side, ROWS)))
    return tiled
