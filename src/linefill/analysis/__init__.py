"""A simulation's counters to a Profile, with a verdict and findings."""

from linefill.analysis.profiling import profile_launch
from linefill.model.device import Device
from linefill.model.launch import Launch
from linefill.model.profile import Profile
from linefill.model.progress import Progress, no_progress
from linefill.model.settings import Settings

__all__ = ["Settings", "analyze"]


def analyze(launch: Launch, device: Device, settings: Settings, progress: Progress = no_progress) -> Profile:
    profile, _ = profile_launch(launch, device, settings, progress)
    return profile
