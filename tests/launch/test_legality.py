import pytest

from linefill.devices import load_device
from linefill.launch import check_legal, legal_local_size
from linefill.model.errors import IllegalLaunchError

SCALE = {"kernel": "scale", "args": {"gain": 1, "n": 1}}


@pytest.mark.parametrize(
    ("device", "global_size", "expected"),
    [
        ("rk3288", (4096,), (64,)),
        ("rk3288", (4099,), (1,)),
        ("rk3288", (16, 100), (16, 4)),
        ("h100", (1000,), (250,)),
        ("h100", (1, 1, 4096), (1, 1, 64)),
    ],
)
def test_the_local_size_that_a_driver_picks(build, device, global_size, expected):
    launch = build(on=device, global_size=global_size, **SCALE)
    assert (launch.local_size, launch.local_size_assumed) == (expected, True)


def test_a_required_size_is_no_assumption(build):
    launch = build(kernel="fixed", global_size=(64, 64))
    assert (launch.local_size, launch.local_size_assumed) == ((8, 4), False)


@pytest.mark.parametrize(
    ("device", "flags", "message"),
    [
        (
            "rk3288",
            SCALE | {"local_size": (32, 32)},
            r"(?s)limit of 256 \(CL_DEVICE_MAX_WORK_GROUP_SIZE.*32,8 fits",
        ),
        ("rk3288", SCALE | {"local_size": (16, 16), "registers": 8}, "with 8 registers each.* at most 128"),
        ("rk3288", SCALE | {"local_size": (48, 1)}, "(?s)not a multiple.*up to 96,64"),
        ("rk3288", SCALE | {"local_size": (48, 1), "options": "-cl-std=CL2.0"}, "not a multiple"),
        ("h100", SCALE | {"global_size": (1, 1, 128), "local_size": (1, 1, 128)}, "dimension 2.*limit of 64"),
        ("h100", {"kernel": "fixed", "local_size": (8, 8)}, "reqd_work_group_size is 8x4x1"),
        (
            "h100",
            {"kernel": "fixed", "global_size": 64},
            "global size of 2 dimensions, and a local size of 8,4",
        ),
        ("h100", SCALE | {"local_size": (48, 1), "options": "-cl-std=CL3.0"}, r"kernel's accesses\.$"),
        ("rk3288", SCALE | {"local_size": (48, 1)}, "or build with -cl-arm-non-uniform-work-group-size"),
        ("mi210", SCALE | {"local_size": (32, 16)}, "(?s)limit of 256.*states it with reqd_work_group_size"),
        ("h100", {"kernel": "pointers", "args": {"scratch": "49KiB"}}, "CL_DEVICE_LOCAL_MEM_SIZE"),
        ("h100", {"kernel": "pointers", "args": {"table": "65KiB"}}, "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE"),
    ],
)
def test_an_illegal_launch_names_the_limit(build, device, flags, message):
    with pytest.raises(IllegalLaunchError, match=message):
        build(on=device, **{"global_size": (64, 64)} | flags)


@pytest.mark.parametrize(
    ("device", "option"), [("rk3588", "-cl-std=CL2.0"), ("rk3288", "-cl-arm-non-uniform-work-group-size")]
)
def test_groups_need_not_be_uniform_where_the_build_allows_it(build, device, option):
    assert build(on=device, global_size=100, local_size=64, options=option, **SCALE).groups == 2


def test_a_kernels_own_local_arrays_count_too(build):
    launch = build(kernel="pointers", global_size=64, args={"scratch": "16KiB"})
    check_legal(launch, load_device("rk3288"), 16 << 10)
    with pytest.raises(IllegalLaunchError, match="32,769 bytes"):
        check_legal(launch, load_device("rk3288"), (16 << 10) + 1)


def test_only_given_registers_limit_a_group(build):
    device = load_device("rk3288")
    assert legal_local_size(build(global_size=256, **SCALE), device, (256,))
    assert not legal_local_size(build(global_size=256, registers=5, **SCALE), device, (256,))


def test_amds_driver_takes_a_larger_group_that_the_kernel_requires(build):
    assert build(on="mi210", kernel="large", global_size=1024).local_size == (512,)


@pytest.mark.parametrize(
    ("device", "local_size", "warned"),
    [("rk3399", None, True), ("rk3399", (8, 4), False), ("rk3588", None, False)],
)
def test_an_old_driver_may_want_the_required_size_passed(build, device, local_size, warned):
    launch = build(on=device, kernel="fixed", global_size=(64, 64), local_size=local_size)
    assert any("may refuse NULL" in sentence for sentence in launch.assumptions) == warned
