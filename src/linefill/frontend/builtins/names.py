"""Families of names that share one template, such as convert_uchar4_sat_rte."""

import re

from linefill.frontend.builtins.generics import Bindings

_WIDTH = r"(?P<N>2|3|4|8|16)"
_ROUNDING = r"(?:_(?P<ROUNDING>rte|rtz|rtp|rtn))?"
_LIBM_UNARY = (
    "acos|acosh|asin|asinh|atan|atanh|ceil|cos|cosh|erf|erfc|exp|exp2|expm1|fabs|floor|lgamma|log|log2"
    "|log10|log1p|logb|rint|round|sin|sinh|sqrt|tan|tanh|tgamma|trunc"
)
_LIBM_BINARY = "atan2|copysign|fdim|fmax|fmin|fmod|hypot|pow|remainder"
_COLLECTIVE = (
    r"(?P<KIND>reduce|scan_inclusive|scan_exclusive)_"
    r"(?P<OPERATION>add|mul|min|max|and|or|xor|logical_and|logical_or|logical_xor)"
)
_TO_HALF = {"result": "half", "ROUNDING": "rte"}

# Other spellings of a built-in. The native_ and half_ forms may be less exact, and here are not.
_SPELLINGS = (
    (r"(?:native|half)_(\w+)", r"\1"),
    (r"fast_(length|distance|normalize)", r"\1"),
    (r"atom_(\w+)", r"atomic_\1"),
    (r"(atomic_\w+)_explicit", r"\1"),
    (r"atomic_compare_exchange_weak", "atomic_compare_exchange_strong"),
    (r"sub_group_non_uniform_(all|any|broadcast)", r"sub_group_\1"),
    (r"sub_group_shuffle", "sub_group_broadcast"),
    (r"v(load|store)a_half(_rt.)?", r"v\1_half\2"),
)

# A pattern, its template, and the values of the groups that a name may leave out.
_FAMILIES: tuple[tuple[str, str, Bindings], ...] = (
    (rf"(?P<FUNCTION>{_LIBM_UNARY}|{_LIBM_BINARY})", "libm", {}),
    (
        rf"convert_(?P<result>[a-z]+?)(?:2|3|4|8|16)?(?:_(?P<OVERFLOW>sat))?{_ROUNDING}",
        "convert",
        {"OVERFLOW": "wrap", "ROUNDING": "unstated"},
    ),
    (rf"vload{_WIDTH}", "vload", {}),
    (rf"vstore{_WIDTH}", "vstore", {}),
    (rf"vload(?P<LAYOUT>a)?_half{_WIDTH}", "vload_halves", {"LAYOUT": "packed"}),
    (rf"vstore_half{_ROUNDING}", "vstore_half", _TO_HALF),
    (rf"vstore(?P<LAYOUT>a)?_half{_WIDTH}{_ROUNDING}", "vstore_halves", {"LAYOUT": "packed", **_TO_HALF}),
    (r"atomic_(?P<OPERATION>add|sub|and|or|xor|min|max)", "atomic_update", {}),
    (r"atomic_fetch_(?P<OPERATION>add|sub|and|or|xor|min|max)", "atomic_fetch", {}),
    (rf"sub_group_{_COLLECTIVE}", "sub_group_collective", {}),
    (rf"sub_group_non_uniform_{_COLLECTIVE}", "sub_group_non_uniform_collective", {}),
    (r"sub_group_clustered_" + _COLLECTIVE, "sub_group_clustered_collective", {}),
    (rf"work_group_{_COLLECTIVE}", "work_group_collective", {}),
    (r"work_group_all", "work_group_vote", {"KIND": "reduce", "OPERATION": "logical_and"}),
    (r"work_group_any", "work_group_vote", {"KIND": "reduce", "OPERATION": "logical_or"}),
    (r"read_imagef", "read_image", {"result": "float"}),
    (r"read_imageh", "read_image", {"result": "half"}),
    (r"read_imagei", "read_image", {"result": "int"}),
    (r"read_imageui", "read_image", {"result": "uint"}),
    (r"write_image(?:f|h|i|ui)", "write_image", {}),
    (r"dot_4x8packed_(?P<LEFT>[su])(?P<RIGHT>[su])_(?P<result>u?int)", "dot_packed", {}),
    (r"dot_acc_sat_4x8packed_(?P<LEFT>[su])(?P<RIGHT>[su])_(?P<result>u?int)", "dot_acc_sat_packed", {}),
)


def template_name(name: str) -> tuple[str, Bindings]:
    """The template that implements a built-in, and what its name says."""
    for pattern, replacement in _SPELLINGS:
        if spelling := re.fullmatch(pattern, name):
            name = spelling.expand(replacement)
    for pattern, template, defaults in _FAMILIES:
        if found := re.fullmatch(pattern, name):
            return template, {**defaults, **{key: value for key, value in found.groupdict().items() if value}}
    return name, {}
