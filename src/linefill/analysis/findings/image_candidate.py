"""Buffers have no cache of their own on some devices, where an image would have the texture cache."""

from collections.abc import Iterator

from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.gains import Gain, Saving, estimate, saved
from linefill.analysis.findings.second_causes import Candidate, candidate
from linefill.analysis.findings.wording import finding
from linefill.analysis.strides import sectors_per_request
from linefill.model.device import by_texel_size
from linefill.model.profile import BufferProfile
from linefill.model.quantities import bytes_text, figures

ID = "image-candidate"
LEAST_REUSE = 3  # reads of each byte by a group
TEXEL_BYTES = (4, 8, 16)


def find(evidence: Evidence) -> Iterator[Candidate]:
    texture = evidence.device.texture
    if not texture or evidence.device.has_l1 or not evidence.device.texture_unit.samples_per_cycle:
        return
    # The others keep their own way, so that both units work.
    gains = [
        (_gain(evidence, b, own), b, own) for b in evidence.profile.buffers if (own := _reads(evidence, b))
    ]
    if not gains:
        return
    gain, buffer, own = max(gains, key=lambda each: each[0].likely)
    if not gain.is_worth_reporting():
        return
    main = max(own, key=lambda access: access.l2_bytes)
    message = (
        f"A work-group reads each byte of {buffer.name} {figures(buffer.group_reuse)} times, and buffers "
        f"have no L1 on this device, so {bytes_text(sum(access.l2_bytes for access in own))} "
        "comes from the L2."
    )
    remedy = (
        f"Pass {buffer.name} as an image with texels of {main.site.access_bytes} B. "
        f"Images have a unit of their own, with a cache of {bytes_text(texture.size_bytes)}."
    )
    yield candidate(evidence, finding(evidence, ID, main, gain, message, remedy), gain, own)


def _reads(evidence: Evidence, buffer: BufferProfile) -> list[Access]:
    """All its accesses, if each could be the read of a texel."""
    own = evidence.of_buffer(buffer.name)
    suits = buffer.group_reuse >= LEAST_REUSE and all(
        (access.site.space, access.site.kind) == ("global", "load")
        and access.site.access_bytes in TEXEL_BYTES
        and None not in access.strides.by_item
        and access not in evidence.explained
        and not evidence.overlaps_a_write(access)
        for access in own
    )
    return own if suits else []


def _gain(evidence: Evidence, buffer: BufferProfile, own: list[Access]) -> Gain:
    """So small a cache can be counted on only for what one warp's lanes share."""
    device, launch, unit = evidence.device, evidence.launch, evidence.device.texture_unit
    samples = sum(a.site.accesses * by_texel_size(unit.nearest_costs, a.site.access_bytes) for a in own)
    cycles = samples / unit.samples_per_cycle / min(device.cores, launch.groups)
    load = (
        cycles * 1000 / device.clock_mhz / evidence.profile.time_ns + evidence.profile.utilisation["texture"]
    )

    def by_warps(access: Access) -> Saving:
        site, sector_bytes = access.site, device.l1.sector_bytes
        steps = [step or 0 for step in access.strides.by_item]
        each = sectors_per_request(
            steps, site.access_bytes, launch.local_size, evidence.kernel.warp_width, sector_bytes
        )
        return Saving(access, pipe=1, l2=saved(access.l2_bytes, each * sector_bytes * site.requests))

    return estimate(evidence, list(map(by_warps, own)), added={"texture": load})
