"""A launch after some rewrites, with how its range follows from that of the launch as given."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import gcd, prod

from linefill import frontend
from linefill.frontend.syntax import syntax_tree
from linefill.launch import legal_local_size
from linefill.launch.formulas import whole
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.kernel import Source
from linefill.model.launch import Launch, alias_of
from linefill.model.quantities import shape_text
from linefill.rewrite.source.editing import CannotRewriteError, require, tight
from linefill.rewrite.source.guards import limit_of
from linefill.rewrite.source.items import with_required_shape
from linefill.rewrite.source.polynomials import Algebra
from linefill.rewrite.source.subject import Subject, integer_arguments

Shape = tuple[int, ...]

OLD_GLOBAL = ("old_global0", "old_global1", "old_global2")  # in formulas, the global size as given
NO_OVERLAP = "No buffer that the kernel writes overlaps another of its arguments."
REORDERED = "A float sum may be made in another order, which changes its last bits."
NO_OFFSET = "There is no global offset."
# The local sizes worth trying, by the range's dimensions. A new range starts with the first.
SHAPES = {
    1: ((256,), (128,), (64,), (32,)),
    2: ((32, 4), (128, 1), (16, 16), (8, 8), (8, 32), (2, 32)),
    3: ((32, 4, 1), (128, 1, 1), (16, 4, 4), (4, 4, 4), (4, 32, 1), (4, 1, 32)),
}
_GROUPS_PER_CORE, _SMALL_GROUP = 2, 32
_SCALED = re.compile(r"(?P<size>\w+) / (?P<over>\d+)(?: \* (?P<times>\d+))?")


@dataclass(frozen=True)
class Axis:
    extent: str  # a formula for the work-items that are needed, over OLD_GLOBAL and integer arguments
    may_grow: bool  # a guard makes further work-items do nothing
    items: int = 1  # those of `Variant.edge_function` that one work-item stands for

    def shared(self, count: int) -> "Axis":
        """With `count` of its work-items to one. The formula `a / b` fails unless it divides."""
        if count == 1:
            return self
        extent = f"ceil_div({self.extent}, {count})" if self.may_grow else f"{tight(self.extent)} / {count}"
        return replace(self, extent=extent)

    def divides_into(self, side: int) -> str:
        """What must hold for groups of that side to fill it."""
        if parts := _SCALED.fullmatch(self.extent):
            multiple = int(parts["over"]) * side // gcd(side, int(parts["times"] or 1))
            return f"{parts['size']} is a whole multiple of {multiple}."
        return f"{self.extent} is a whole " + (f"multiple of {side}." if side > 1 else "number.")


def simplified(formula: str) -> str:
    """For people, who are told apart that the division must leave no remainder."""
    parts = _SCALED.fullmatch(formula)
    return parts["size"] if parts and parts["over"] == parts["times"] else formula


@dataclass(frozen=True)
class Variant:
    given: Launch
    device: Device
    source: Source
    axes: tuple[Axis, ...]
    limits: tuple[str | None, ...]  # for each given dimension, the formula of its guard
    any_shape: bool  # it computes the same in groups of any shape
    may_overlap: bool  # the same memory is passed twice
    needs_given_shape: bool = False  # its text or its range was made for the local size as given
    has_no_offset: bool = False  # its text counts on that
    shape: Shape | None = None  # None: the whole range is as given
    edge_function: str = ""  # does one work-item's job, where merged ones take different paths
    positive: frozenset[str] = frozenset()  # the integer arguments that must be above zero
    favoured: frozenset[str] = frozenset()  # those whose given value has a quick path of its own
    reorders: bool = False  # float sums are made in another order, so their rounding differs

    @staticmethod
    def of(launch: Launch, device: Device, may_overlap: bool = False) -> "Variant":
        axes = tuple(Axis(name, False) for name in OLD_GLOBAL[: len(launch.global_size)])
        may_overlap |= any(map(alias_of, launch.arguments.values())) or bool(launch.holds_pointers)
        start = Variant(launch, device, launch.source, axes, (None,) * len(axes), False, may_overlap)
        with suppress(CannotRewriteError, RecursionError):
            freed = start.with_freedoms()
            vars(freed)["subject"] = start.subject  # it has the same text and launch, so is read only once
            return freed
        return start

    def with_freedoms(self) -> "Variant":
        """With those that its text allows: groups of any shape, and a range that grows past a guard."""
        subject = self.subject
        if self.moves_work or self.edge_function or not (subject.ignores_groups and subject.owns_its_ids):
            return replace(self, any_shape=subject.ignores_groups)
        found = [limit_of(subject, self.algebra, axis) for axis in range(len(self.axes))]
        limits = tuple(
            limit if _covers(self.given, axis, limit) else None for axis, limit in enumerate(found)
        )
        axes = tuple(replace(a, may_grow=bool(limit)) for a, limit in zip(self.axes, limits, strict=True))
        return replace(self, axes=axes, limits=limits, any_shape=True)

    @cached_property
    def launch(self) -> Launch:
        if (launch := self.carried_to(self.given)) is None:
            raise CannotRewriteError
        return launch

    @cached_property
    def subject(self) -> Subject:
        if (tree := syntax_tree(self.source, self.device)) is None:
            raise CannotRewriteError
        return Subject(self.launch, self.device, tree)

    @cached_property
    def algebra(self) -> Algebra:
        return Algebra(self.subject)

    @property
    def global_formulas(self) -> list[str]:
        sides = self.shape or (1,) * len(self.axes)
        pairs = zip(self.axes, sides, strict=True)
        return [f"round_up({a.extent}, {side})" if a.may_grow and side > 1 else a.extent for a, side in pairs]

    @property
    def moves_work(self) -> bool:
        """Whether an id has come to stand for other work."""
        return tuple(axis.extent for axis in self.axes) != OLD_GLOBAL[: len(self.given.global_size)]

    @property
    def range_assumptions(self) -> list[str]:
        if self.shape is None:
            return []
        guarded = [(name, limit) for name, limit in zip(OLD_GLOBAL, self.limits, strict=False) if limit]
        sentences = [f"{name} is at least {limit}, the guard's limit." for name, limit in guarded]
        for axis, side in zip(self.axes, self.shape, strict=True):
            always_fits = axis.may_grow or "ceil_div" in axis.extent or axis.extent.isdigit()
            if not always_fits and (side > 1 or " / " in axis.extent):
                sentences.append(axis.divides_into(side))
        if self.needs_given_shape:
            sentences.append(self.shape_assumption)
        return sentences + [NO_OFFSET] * (self.moves_work or bool(guarded))

    @property
    def shape_assumption(self) -> str:
        return (
            f"The old local size is {shape_text(self.given.local_size)}, and it divides the old global size."
        )

    def with_text(self, text: str) -> "Variant":
        require(text != self.source.text)
        return replace(self, source=replace(self.source, text=text))

    def carried_to(self, other: Launch) -> Launch | None:
        """The same changes to a launch of the same kernel. None if its sizes break what they assume."""
        launch = replace(other, source=self.source)
        if self.source != other.source:
            found = frontend.signatures(self.source, self.device)
            launch = replace(launch, signature=next(s for s in found if s.name == other.signature.name))
        has_other_shape = self.needs_given_shape and other.local_size != self.given.local_size
        if has_other_shape or len(other.global_size) != len(self.given.global_size):
            return None
        if any(integer_arguments(other)[name] <= 0 for name in self.positive):
            return None
        if (self.needs_given_shape or self.has_no_offset) and any(other.offset):
            return None
        if self.shape is None:
            return launch
        is_covered = all(_covers(other, axis, limit) for axis, limit in enumerate(self.limits) if limit)
        if not is_covered or other.offset != self.given.offset:
            return None
        sizes = [value_of(formula, other) for formula in self.global_formulas]
        if not all(
            size and size > 0 and size % side == 0 for size, side in zip(sizes, self.shape, strict=True)
        ):
            return None
        return replace(
            launch,
            global_size=tuple(filter(None, sizes)),
            local_size=self.shape,
            offset=(0,) * len(sizes) if self.moves_work else other.offset,
            local_size_assumed=False,
        )

    def in_teams(self, body: str, shape: Shape, covered: Shape | None = None) -> "Variant":
        """With a body that needs groups of this shape. A dimension that the range lacks is one of helpers.

        A group does the work of `covered` old work-items; by default, of as many as it has.
        """
        sides = zip(self.axes, covered or shape, shape, strict=False)
        extents = [f"{axis.shared(old).extent}{f' * {new}' * (new > 1)}" for axis, old, new in sides]
        axes = tuple(Axis(extent, False) for extent in (*extents, *map(str, shape[len(extents) :])))
        changed = self.with_text(with_required_shape(self.subject, body, shape))
        return replace(changed, axes=axes, shape=shape, any_shape=False)

    def with_axes(self, axes: Sequence[Axis], wanted: Shape) -> "Variant":
        """In the groups nearest to `wanted` that fit the range and give every core some."""
        extents = [value_of(axis.extent, self.given) or 0 for axis in axes]
        require(all(extents))
        opencl, shape, spare = self.device.opencl, list[int](), 1
        room = min(prod(wanted), opencl.max_work_group_size)
        while room > max(_SMALL_GROUP, self.device.warp_width) and (
            prod(extents) < room * _GROUPS_PER_CORE * self.device.cores
        ):
            room //= 2
        for axis, extent, side, most in zip(axes, extents, wanted, opencl.max_work_item_sizes, strict=False):
            side = max(min(side * spare, most, room // prod(shape)), 1)
            shape.append(_side_for(extent, side, axis.may_grow))
            spare = side // shape[-1]
        shaped = replace(self, axes=tuple(axes), shape=tuple(shape))
        require(legal_local_size(shaped.launch, self.device, tuple(shape)))
        return shaped


@dataclass(frozen=True)
class Proposal:
    variant: Variant
    message: str  # what was changed, as a sentence
    assumes: tuple[str, ...] = ()  # besides what `variant`'s range does


Rewrite = Callable[[Variant], Iterator[Proposal]]


def value_of(formula: str, launch: Launch) -> int | None:
    """None unless it is whole, and not negative."""
    names = integer_arguments(launch) | dict(zip(OLD_GLOBAL, launch.global_size, strict=False))
    try:
        return whole(formula, names, "the global size")
    except InputError:
        return None


def with_names_replaced(formula: str, names: dict[str, str]) -> str:
    def replaced(found: re.Match[str]) -> str:
        is_argument = formula[: found.start()].rstrip()[-1:] in "(," and formula[found.end() :][:1] in ",)"
        return (
            found[0] if found[0] not in names else names[found[0]] if is_argument else tight(names[found[0]])
        )

    return re.sub(r"\w+", replaced, formula)


def _covers(launch: Launch, axis: int, limit: str | None) -> bool:
    value = value_of(limit, launch) if limit else None
    return value is not None and value <= launch.global_size[axis]


def _side_for(extent: int, most: int, may_grow: bool) -> int:
    if may_grow:
        return min(most, 1 << (extent - 1).bit_length())
    return next(side for side in range(most, 0, -1) if extent % side == 0)
