"""What a profile's figures rest on: its range, its sample and its device."""

from linefill.model.certainty import MODEL
from linefill.model.profile import DeviceSummary, Profile
from linefill.model.quantities import factor_text, percent_text, time_range_text


def range_sentence(profile: Profile) -> str:
    model = next((each for each in profile.sensitivities if each.parameter == MODEL), None)
    if not profile.time_range_ns or not model:
        return "It was saved without a range."
    return (
        f"{time_range_text(profile.time_range_ns)} should hold the real time four times in five. "
        f"The model's own error is taken as {factor_text(model.if_higher)}. {profile.device.time_error_how}"
    )


def sampling_sentence(profile: Profile) -> str:
    if not profile.sampled:
        return "Simulated in full; nothing is extrapolated."
    return (
        f"Extrapolated from {percent_text(profile.sample.share)} of the work "
        f"({profile.sample.groups:,} of {profile.launch.groups:,} groups); --exact simulates it all."
    )


def device_sentence(device: DeviceSummary) -> str:
    text = f"{'Checked' if device.checked else 'Not checked'} against hardware. {device.checked_how}"
    if device.overrides:
        changes = ", ".join(f"{name}={value}" for name, value in device.overrides.items())
        text += f" You set {changes}."
    return text
