"""The options that make clang predefine what a device's own compiler would."""

from collections.abc import Iterable
from pathlib import Path

from linefill.model.device import OpenCL

BASE_HEADER = Path(__file__).with_name("base.h")

_FEATURE_PREFIX = "__opencl_c_"
# Core since OpenCL 1.1, and reported by every driver; then the one that allows `static` in 1.1.
_CORE_EXTENSIONS = (
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_clang_storage_class_specifiers",
)
_CORE_FEATURES = ("__opencl_c_images", "__opencl_c_int64")
_CORE_IN_2_0 = (
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_generic_address_space",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_work_group_collective_functions",
)
# Clang refuses OpenCL C 3.0 unless both names of a pair are on, or neither.
_SAME_THING = (
    ("cl_khr_fp64", "__opencl_c_fp64"),
    ("cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"),
)
_IMPLIED = {
    "cl_khr_subgroups": "__opencl_c_subgroups",
    "cl_khr_integer_dot_product": "__opencl_c_integer_dot_product_input_4x8bit_packed",
}


def header_options(opencl: OpenCL, language_version: str) -> list[str]:
    """Clang's options for a kernel in OpenCL C `language_version` ("1.2") on this device."""
    return _options(opencl.version, language_version, opencl.extensions)


def _options(device_version: str, language_version: str, extensions: Iterable[str]) -> list[str]:
    names = _with_implied(extensions)
    if language_version.endswith("2.0"):
        names.update(_CORE_IN_2_0)
    elif not language_version.endswith("3.0"):
        names = {name for name in names if not name.startswith(_FEATURE_PREFIX)}
    return [
        "-cl-no-stdinc",
        *("-Xclang", "-fdeclare-opencl-builtins"),
        *("-Xclang", "-cl-ext=-all" + "".join(f",+{name}" for name in sorted(names))),
        # Clang has macros only for the extensions that it knows.
        *(f"-D{name}=1" for name in sorted(names)),
        f"-D__OPENCL_VERSION__={device_version.replace('.', '')}0",
        *("-include", str(BASE_HEADER)),
    ]


def _with_implied(extensions: Iterable[str]) -> set[str]:
    names = {*extensions, *_CORE_EXTENSIONS, *_CORE_FEATURES}
    for pair in _SAME_THING:
        if names.intersection(pair):
            names.update(pair)
    return names | {_IMPLIED[name] for name in names if name in _IMPLIED}


_IMAGE_EXTENSIONS = ("cl_khr_3d_image_writes", "cl_khr_depth_images")

# How to compile `definitions`. Clang's own passes are off so that each access stays as it is written.
LIBRARY_OPTIONS = (
    *("-cl-std=CL2.0", "-O2", "-Xclang", "-disable-llvm-passes"),
    *("-fno-strict-aliasing", "-fwrapv", "-fenable-matrix", "-w"),
    *_options("3.0", "2.0", ("cl_khr_fp16", "cl_khr_fp64", "cl_khr_subgroups", *_IMAGE_EXTENSIONS)),
)
