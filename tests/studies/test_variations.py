import pytest

from linefill import InputError
from linefill.studies.variations import parse_variations


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("n=4096,8Ki", {"n": (4096, 8192)}),
        (" n = 1, 2, 2, ", {"n": (1, 2)}),
        ("n=1..3", {"n": (1, 2, 3)}),
        ("n=100..350:100,7", {"n": (100, 200, 300, 7)}),
        ("n=1Ki..4Ki:x2", {"n": (1024, 2048, 4096)}),
        ("gain=0.1..0.3:0.1", {"gain": (0.1, 0.2, 0.3)}),
        ("T=float,float4", {"T": ("float", "float4")}),
        ("n=max(a, b),3", {"n": ("max(a, b)", 3)}),
        ("local=64,0x10,32x8", {"local": ("64", "0x10", "32x8")}),
        ("device.l2.size_bytes=512KiB", {"device.l2.size_bytes": (512 << 10,)}),
        ("L2.size_bytes=1MiB", {"device.l2.size_bytes": (1 << 20,)}),
    ],
)
def test_values(text, expected):
    assert parse_variations([text]) == expected


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["n"], "NAME=VALUE"),
        (["n=,"], "NAME=VALUE"),
        (["n=1", "n=2"], "twice"),
        (["n=8..4"], "does not rise"),
        (["n=0..4:x2"], "does not rise"),
        (["n=1..4:0"], "does not rise"),
        (["n=1..nan"], "does not rise"),
        (["n=1..inf"], "does not rise"),
        (["n=1..1e12"], "more than 4,096"),
        (["n=4K,8K"], "ambiguous"),
        (["device.l2.size=1"], "l2.size_bytes"),
    ],
)
def test_refusals(texts, words):
    with pytest.raises(InputError) as error:
        parse_variations(texts)
    assert words in str(error.value)
