"""Telling a study's trials apart, and setting them against each other."""

from linefill.inputs.sizes import size_text
from linefill.model.study import Comparison, Study, Trial

Value = int | float | str

MOST_BRIEF_VALUES = 4


class Naming:
    """Names a trial by only what differs within its study."""

    def __init__(self, study: Study) -> None:
        self._varied = varied(study)
        self._by_device = len({trial.device for trial in study.trials}) > 1
        several_labels = len({trial.label for trial in study.trials}) > 1
        self._by_label = several_labels or not (self._by_device or self._varied)

    @property
    def is_brief(self) -> bool:
        """Whether several names fit a sentence."""
        return len(self._varied) <= MOST_BRIEF_VALUES

    @property
    def headings(self) -> list[str]:
        varied_headings = [name.removeprefix("device.") for name in self._varied]
        return ["launch"] * self._by_label + ["device"] * self._by_device + varied_headings

    def cells(self, trial: Trial) -> list[str]:
        values = [value_text(name, trial.values.get(name, "-")) for name in self._varied]
        return [trial.label] * self._by_label + [trial.device] * self._by_device + values

    def name(self, trial: Trial, without_value: str = "", without_device: bool = False) -> str:
        names = [trial.label] * self._by_label + [trial.device] * (self._by_device and not without_device)
        parts = [" on ".join(names)] * bool(names)
        parts += [
            f"{key}={value_text(key, value)}" for key, value in trial.values.items() if key != without_value
        ]
        return ", ".join(parts)


def value_text(name: str, value: Value) -> str:
    return size_text(value) if name.endswith("_bytes") and isinstance(value, int) else str(value)


def varied(study: Study) -> list[str]:
    return list(dict.fromkeys(name for trial in study.trials for name in trial.values))


def total_time_ns(trial: Trial) -> float:
    return trial.profile.time_ns if trial.profile and not trial.profile.untimed else 0


def variants_by_device(study: Study) -> dict[str, list[Trial]]:
    """Empty unless the study compares several variants on each of several devices."""
    devices: dict[str, list[Trial]] = {}
    for trial in study.trials:
        devices.setdefault(trial.device, []).append(trial)
    is_grid = isinstance(study, Comparison) and len(devices) > 1 and min(map(len, devices.values())) > 1
    return devices if is_grid else {}
