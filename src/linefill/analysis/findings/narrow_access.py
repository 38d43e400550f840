"""Each request moves fewer bytes than the load/store unit could move in the same time."""

from collections.abc import Iterator

from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import Saving, estimate, share_of, unit_loads
from linefill.analysis.findings.rewriting import rewritten, summed
from linefill.analysis.findings.second_causes import Candidate, candidate
from linefill.analysis.findings.wording import finding, likewise, named
from linefill.ir.opcodes import Opcode
from linefill.model.quantities import count_text

ID = "narrow-access"
LEAST_LOAD = 0.12  # of the launch's time, that the load/store unit would be spared
GLARING_SHARE = 0.6
MINOR_SHARE = 0.1  # of the busiest narrow access's requests
WIDEST_VECTOR = 16  # components
FREE_OPCODES = (
    Opcode.PHI,
    Opcode.EXTRACTELEMENT,
    Opcode.INSERTELEMENT,
    Opcode.SHUFFLEVECTOR,
    Opcode.BITCAST,
    Opcode.FREEZE,
)
SPECIAL_ENDINGS = (
    "div",
    "divide",
    "recip",
    "sqrt",
    "exp",
    "exp2",
    "log",
    "log2",
    "pow",
    "powr",
    "sin",
    "cos",
    "tan",
    "tanh",
)
SPECIAL_WEIGHT = 4  # the cost of a special function, in ordinary instructions
ASSUMED_TRIP_COUNT = 8


def find(evidence: Evidence) -> Iterator[Candidate]:
    factors = {
        access: factor for access in evidence.unexplained() if (factor := _widening(evidence, access)) > 1
    }
    most = max((access.site.requests for access in factors), default=0)
    factors = {
        access: factor for access, factor in factors.items() if access.site.requests >= MINOR_SHARE * most
    }
    savings = [
        Saving(access, pipe=1 - 1 / factor, waiting=1 - 1 / factor) for access, factor in factors.items()
    ]
    share = share_of(evidence, savings, "pipe")
    if share * unit_loads(evidence)["pipe"] < LEAST_LOAD:
        return
    main = max(
        factors, key=lambda access: (access.site.requests, access.site.kind == "load", _is_contiguous(access))
    )
    site, factor, device = main.site, factors[main], evidence.device
    fewer_items = _is_contiguous(main) or not (main.strides.in_loop or main.strides.by_item[0] == 0)

    others = {
        "arithmetic": share * _narrow_arithmetic(evidence),
        "dispatch": share * fewer_items,
    }
    gain = estimate(evidence, savings, others)
    is_glaring = share >= GLARING_SHARE and evidence.kernel.warp_width == 1
    requests = summed(factors, lambda site: site.requests)
    gain = rewritten(evidence, gain, ("widen" if fewer_items else "wide-loop",), requests, is_glaring) or gain
    if not gain.is_worth_reporting(is_glaring):
        return
    wide = site.access_bytes * factor
    message = (
        f"The {named(main)} moves {site.access_bytes} B a work-item, and the load/store unit takes no longer "
        f"over {wide} B.{likewise(main, list(factors))} Together "
        f"{count_text(sum(a.site.requests for a in factors))} requests "
        f"could be {count_text(sum(a.site.requests / f for a, f in factors.items()))}."
    )
    if evidence.profile.bottleneck == "arithmetic":
        message += " Their addresses would take less arithmetic too."
    how = (
        f"let each work-item do the work of {factor} neighbours"
        if fewer_items
        else f"take {wide} B of neighbouring elements at a time"
    )
    remedy = f"Use {_vector_type(main, factor)}: {how}."
    if wide == device.l1.max_access_bytes:
        remedy += f" Go no wider: an access of more than {wide} B is split, and takes more registers."
    yield candidate(evidence, finding(evidence, ID, main, gain, message, remedy), gain, glaring=is_glaring)


def _is_contiguous(access: Access) -> bool:
    return abs(access.strides.by_item[0] or 0) == access.site.access_bytes


def _widening(evidence: Evidence, access: Access) -> int:
    """How many of its accesses could become one at no more cost."""
    device, site = evidence.device, access.site
    is_cached = access.in_buffer or (site.space == "local" and not device.local.dedicated)
    if not is_cached or site.kind == "atomic" or not (_is_contiguous(access) or access.strides.has_neighbour):
        return 1
    port_bytes = device.l1.bytes_per_cycle / min(device.l1.requests_per_cycle, 1)
    lane_bytes = port_bytes / evidence.kernel.warp_width
    if device.l1.coalesce_lanes:  # a run of lanes pays for a line, however little of it they use
        lane_bytes = max(lane_bytes, device.l1.line_bytes / device.l1.coalesce_lanes)
    lane_bytes = min(lane_bytes, device.l1.max_access_bytes)
    return min(1 << max(int(lane_bytes / site.access_bytes).bit_length() - 1, 0), WIDEST_VECTOR)


def _vector_type(access: Access, factor: int) -> str:
    buffer, size = access.buffer, access.site.access_bytes
    scalar = buffer.element.rstrip("0123456789") if buffer else ""
    widths = {"char": 1, "short": 2, "half": 2, "int": 4, "float": 4, "long": 8, "double": 8}
    if (component := widths.get(scalar.removeprefix("u"))) and size * factor // component in (2, 4, 8, 16):
        return f"{scalar}{size * factor // component}"
    return f"vectors of {size * factor} B"


def _narrow_arithmetic(evidence: Evidence) -> float:
    """Roughly, the share of the arithmetic that would shrink with the accesses.

    Indexing does. On vector lanes, so does all else that leaves them partly empty, but for special functions.
    """
    vector_bits, narrow, total = evidence.device.arithmetic.vector_bits, 0, 0
    for block, instruction in evidence.instructions():
        kind = instruction.type
        if instruction.access or instruction.opcode in FREE_OPCODES or kind.kind == "void":
            continue
        is_special = kind.kind == "float" and (instruction.callee or instruction.opcode).endswith(
            SPECIAL_ENDINGS
        )
        weight = ASSUMED_TRIP_COUNT ** len(block.loops) * (SPECIAL_WEIGHT * kind.width if is_special else 1)
        total += weight
        narrow += weight * (
            not is_special and (kind.bits * kind.width < vector_bits if vector_bits else kind.kind != "float")
        )
    return narrow / max(total, 1)
