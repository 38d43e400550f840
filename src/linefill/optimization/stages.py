"""The order in which the search tries the rewrites, and the chains in which one prepares for another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from linefill.rewrite.rules import proposals
from linefill.rewrite.variant import Proposal, Variant

# The chains that compete. `a+b` is b on top of a, and `a?` is left out where it does not apply.
Stage = Sequence[str]
Route = Sequence[Stage]

_PLAIN = "inline-helpers?+use-global-id?+index-buffers?"
_INSIDE = (
    f"{_PLAIN}+unstride?+unflatten?+specialise?+rebase-loops?+split-border?+remove-jumps?+select-values?"
)
_SUMMING = f"{_PLAIN}+private-accumulator?+rebase-loops?"

# Every kernel goes through these.
OPENING: Route = (
    ("remove-staging+use-global-id?", "pad-tile"),
    ("index-buffers?+remove-jumps?+private-accumulator",),
    ("constant-to-global",),
    (f"{_PLAIN}+remove-jumps?+interleave", "index-buffers?+interchange", "use-global-id?+unflatten"),
    ("interleave",),
    ("use-global-id?+swap-dimensions", "use-global-id?+local-size"),
    ("restrict",),
)
# Then through one of these, since what copies code and what adds barriers exclude each other.
ROUTES: Sequence[Route] = (
    (
        (
            "widen",
            f"{_INSIDE}+private-accumulator?+widen",
            f"{_INSIDE}+expand-loops?+widen+merge-accesses",
            f"{_PLAIN}+merge-accesses",
            _INSIDE,
        ),
        ("remove-jumps?+several-items+merge-accesses?",),
        ("several-items",),
        ("index-buffers?+private-accumulator?+wide-loop",),
        ("constant-to-local",),
    ),
    (("remove-staging+use-global-id?+widen",), ("several-items",), ("wide-loop",)),
    ((f"{_PLAIN}+local-atomics", f"{_PLAIN}+unstride?+widen+local-atomics"),),
    ((f"{_PLAIN}+unflatten?+tile-transpose", "interleave+tile-transpose"),),
    ((f"{_SUMMING}+tile-loop",), ("several-items",), ("several-items",)),
)
REORDERING_ROUTES: Sequence[Route] = (((f"{_SUMMING}+split-sum",),), (("gather-sum",),))
CLOSING: Route = (("restrict",), ("unroll",), ("local-size",))


class Chain(NamedTuple):
    """One or more rewrites, each on the result of the one before."""

    rewrites: tuple[str, ...]
    proposal: Proposal  # of them all
    links: tuple[Proposal, ...] = ()  # each one's own

    @property
    def id(self) -> str:
        return "+".join(self.rewrites)

    @property
    def variant(self) -> Variant:
        return self.proposal.variant

    def then(self, rewrite: str, proposal: Proposal) -> "Chain":
        message = f"{self.proposal.message} {proposal.message}".lstrip()
        joined = Proposal(proposal.variant, message, self.proposal.assumes + proposal.assumes)
        return Chain((*self.rewrites, rewrite), joined, (*self.links, proposal))

    def followed_by(self, other: "Chain") -> "Chain":
        return _joined(other.variant, [*self._pairs, *other._pairs])

    def standing_in(self, later: Variant) -> "Chain":
        """Without the choice of any local size that the later variant no longer has."""
        size = later.launch.local_size
        kept = [(n, link) for n, link in self._pairs if n != "local-size" or link.variant.shape == size]
        return _joined(self.variant, kept)

    @property
    def _pairs(self) -> list[tuple[str, Proposal]]:
        return list(zip(self.rewrites, self.links, strict=True))


def _joined(result: Variant, pairs: Sequence[tuple[str, Proposal]]) -> Chain:
    chain = unchanged(result)
    for rewrite, link in pairs:
        chain = chain.then(rewrite, link)
    return chain._replace(proposal=replace(chain.proposal, variant=result))


class Chains:
    """Makes each rewrite's proposals for a variant once, however many chains begin alike."""

    def __init__(self) -> None:
        self._made: dict[tuple[str, object], list[Proposal]] = {}

    def of(self, stage: Stage, start: Chain) -> Iterator[Chain]:
        for chain in stage:
            yield from (c for c in self._extended(start, chain.split("+")) if c is not start)

    def _extended(self, start: Chain, links: list[str]) -> Iterator[Chain]:
        if not links:
            yield start
            return
        rewrite = links[0].removesuffix("?")
        if (
            key := (rewrite, (start.variant.source, start.variant.axes, start.variant.shape))
        ) not in self._made:
            self._made[key] = list(proposals(rewrite, start.variant))
        following = [start.then(rewrite, proposal) for proposal in self._made[key]]
        for chain in following or [start] * (rewrite != links[0]):
            yield from self._extended(chain, links[1:])


def unchanged(variant: Variant) -> Chain:
    return Chain((), Proposal(variant, ""))
