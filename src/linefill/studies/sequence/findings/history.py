"""What a sequence's findings reason from."""

from collections.abc import Mapping
from dataclasses import dataclass

from linefill.model.device import Device
from linefill.model.profile import Finding, SiteProfile
from linefill.model.sequence import SequenceProfile
from linefill.studies.sequence.copies import Copies
from linefill.studies.sequence.dataflow import DataFlow
from linefill.studies.sequence.timings import Outcome
from linefill.studies.sequence.transfers import shares_memory

LEAST_SHARE = 0.05  # of the time, for a saving to be worth a finding


@dataclass(frozen=True)
class History:
    sequence: SequenceProfile
    device: Device
    runs: dict[Outcome, tuple[int, float]]  # how often each simulation served, and its mean time
    flow: DataFlow
    copies: Copies

    @property
    def launches_ns(self) -> float:
        """Transfers are left out: a program that runs for longer makes its first and last ones only once."""
        return self.sequence.parts.kernels_ns + self.sequence.parts.launch_ns

    @property
    def fixed_ns(self) -> float:
        """What a launch costs before it does any work."""
        return self.device.opencl.launch_overhead_ns + self.device.dispatch.kernel_overhead_ns

    def most_saved_ns(self, merged: Mapping[Outcome, int], left: int = 0) -> float:
        """If these runs became `left` launches that do only their float operations, and none waited for DRAM.

        Whatever is taken away leaves room in the L2, and no dirty lines, so every other command may gain too.
        """
        saved_ns, float_ns = self._transfers_dram_ns - left * self.fixed_ns, 0.0
        for outcome, (count, time_ns) in self.runs.items():
            profile, own = outcome.profile, merged.get(outcome, 0)
            if profile.untimed:
                continue
            running_ns = profile.time_ns - self.device.dispatch.kernel_overhead_ns
            busy = profile.utilisation
            waiting = 1 - max((share for unit, share in busy.items() if unit != "dram"), default=0)
            uses_dram = profile.totals.dram_read_bytes or profile.totals.dram_write_bytes
            saved_ns += count * (time_ns - profile.time_ns) + own * (running_ns + self.fixed_ns)
            saved_ns += (count - own) * running_ns * max(waiting, 0) if uses_dram else 0
            at_peak_ns = profile.totals.float_operations / profile.device.peak_gigaflops
            float_ns += own * min(at_peak_ns, running_ns * busy.get("arithmetic", 0))
        return saved_ns - float_ns

    @property
    def _transfers_dram_ns(self) -> float:
        """The part of the transfers and write-backs that depends on what the L2 holds."""
        total_ns = self.sequence.parts.write_back_ns
        for each in self.sequence.transfers:
            if each.kind in ("copy", "fill"):
                total_ns += each.time_ns - each.count * self.fixed_ns
            elif shares_memory(self.device):
                total_ns += each.time_ns
        return max(total_ns - self.copies.with_host.time_ns * shares_memory(self.device), 0)

    def finding(
        self,
        id: str,
        saved_ns: float,
        most_ns: float,
        message: str,
        remedy: str,
        site: SiteProfile | None = None,
    ) -> Finding:
        """Its gains are on the whole sequence: the likely one, and the bound."""

        def speedup(less_ns: float) -> float:
            return round(self.sequence.time_ns / max(self.sequence.time_ns - less_ns, self.fixed_ns, 1), 3)

        return Finding(
            id=id,
            file=site.file if site else "",
            source_line=site.source_line if site else None,
            column=site.column if site else None,
            buffer=site.buffer if site else None,
            message=message,
            remedy=remedy,
            speedup=speedup(max(most_ns, saved_ns)),
            speedup_kind="bound",
            estimated_speedup=speedup(saved_ns),
        )
