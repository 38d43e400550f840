"""What `linefill measure` found."""

from msgspec import Struct, field


class Prediction(Struct, frozen=True, kw_only=True):
    device: str
    time_ns: float
    bottleneck: str
    sampled: bool


class MeasuredLaunch(Struct, frozen=True, kw_only=True):
    kernel: str
    global_size: tuple[int, ...] = field(name="global")
    local_size: tuple[int, ...] | None = field(name="local")  # None: the driver chose
    params: dict[str, int | float]


class Measurement(Struct, frozen=True, kw_only=True):
    schema: int = 1
    driver_device: str
    launch: MeasuredLaunch
    time_ns: float
    fastest_ns: float
    slowest_ns: float
    repeats: int
    warm: bool
    empty_kernel_ns: float
    prediction: Prediction | None
    notes: tuple[str, ...]
