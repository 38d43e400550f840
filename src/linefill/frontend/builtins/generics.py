"""The generic type names that library/*.cl uses, and how a call's types settle them.

    any, real, integer    the element type: any scalar, a floating-point one, an integer
    other                 a second element type
    sbits, ubits          the signed and the unsigned integer of the element's size
    truth                 what a comparison gives: int for a scalar, sbits for a vector
    result                the type that a conversion's name asks for
    SPACE, OTHER_SPACE    address spaces
    IMAGE                 an image type; it sets DIMENSIONS, IS_ARRAY, and N to a colour's width
    VOLUME                likewise, for a 3-D image alone

A type name followed by N or M is a vector of that width, or a scalar if the width is 1.
"""

import re
from collections.abc import Mapping

from linefill.frontend.builtins.mangling import Type

Bindings = Mapping[str, str]

_SIGNED_OF_SAME_SIZE = {
    **{name: name.removeprefix("u") for name in "char uchar short ushort int uint long ulong".split()},  # noqa: SIM905
    **{"half": "short", "float": "int", "double": "long"},
}
_ANY = frozenset(_SIGNED_OF_SAME_SIZE)
_REAL = frozenset(("half", "float", "double"))
_CLASSES = {"any": _ANY, "real": _REAL, "integer": _ANY - _REAL}
_OPAQUE = {"sampler_t": "ocl_sampler", "event_t": "ocl_event", "void": "void"}
_SYNONYMS = {"size_t": "ulong"}

_ELEMENTS = "|".join([*_ANY, *_CLASSES, "other", "sbits", "ubits", "truth", "result"])
_TYPE_NAME = re.compile(rf"\b({_ELEMENTS})(N|M|\d*)\b")
_WORD = re.compile(r"\b[A-Z][A-Z_]*\b")
_IMAGE = re.compile(
    r"ocl_(?P<type>image(?P<dimensions>\d)d(?P<array>_array)?(?:_buffer)?(?P<depth>_depth)?)_(?P<access>..)"
)
_ACCESS = {"ro": "read_only", "wo": "write_only", "rw": "read_write"}


def match(parameters: tuple[str, ...], types: tuple[Type, ...], given: Bindings) -> Bindings | None:
    """The bindings under which declarations such as "const SPACE realN *p" take these types."""
    if len(parameters) != len(types):
        return None
    bindings = dict(given)
    pairs = list(zip(parameters, types, strict=True))
    # Derived types can be checked only once the element is known.
    pairs.sort(key=lambda pair: "bits" in pair[0].split()[0])
    return bindings if all(_match_one(declared, actual, bindings) for declared, actual in pairs) else None


def fits(declaration: str, bindings: Bindings) -> bool:
    """Whether the element is of every class that the declaration names."""
    named = {element for element, _ in _TYPE_NAME.findall(declaration)}
    return all(bindings.get("any") in members for name, members in _CLASSES.items() if name in named)


def substitute(text: str, bindings: Bindings) -> str:
    def type_name(found: re.Match[str]) -> str:
        return vector_name(_element(found[1], bindings), int(bindings.get(found[2], found[2] or "1")))

    text = _TYPE_NAME.sub(type_name, text)
    return _WORD.sub(lambda word: bindings.get(word[0], word[0]), text)


def vector_name(element: str, width: int) -> str:
    return element if width == 1 else f"{element}{width}"


def _element(name: str, bindings: Bindings) -> str:
    if name in _CLASSES:
        return bindings["any"]
    if name == "truth" and bindings.get("N", "1") == "1":
        return "int"
    if name in ("sbits", "ubits", "truth"):
        return "u" * (name == "ubits") + _SIGNED_OF_SAME_SIZE[bindings["any"]]
    return bindings.get(name, name)


def _match_one(declared: str, actual: Type, bindings: dict[str, str]) -> bool:
    def bind(variable: str, value: object) -> bool:
        return bindings.setdefault(variable, str(value)) == str(value)

    *qualifiers, name, _ = declared.replace("*", " ").split()
    if ("*" in declared) != (actual.space is not None):
        return False
    if actual.space and not _match_space(qualifiers, actual.space, bindings):
        return False
    if name == "IMAGE":
        return _match_image(actual, bindings)
    if name == "VOLUME":
        return bind("DIMENSIONS", 3) and _match_image(actual, bindings) and bind(name, bindings["IMAGE"])
    if name in _OPAQUE:
        return actual.element == _OPAQUE[name]
    parts = _TYPE_NAME.fullmatch(_SYNONYMS.get(name, name))
    assert parts, f"unknown type in the library: {declared}"
    element, width = parts.groups()
    if not (bind(width, actual.width) if width.isalpha() else actual.width == int(width or 1)):
        return False
    if element in _CLASSES:
        return actual.element in _CLASSES[element] and bind("any", actual.element)
    if element == "other":
        return actual.element in _ANY and bind("other", actual.element)
    return actual.element == _element(element, bindings)


def _match_space(qualifiers: list[str], space: str, bindings: dict[str, str]) -> bool:
    for variable in ("SPACE", "OTHER_SPACE"):
        if variable in qualifiers:
            return bindings.setdefault(variable, space) == space
    return space in qualifiers


def _match_image(actual: Type, bindings: dict[str, str]) -> bool:
    image = _IMAGE.fullmatch(actual.element)
    if not image:
        return False
    shape = {
        "DIMENSIONS": image["dimensions"],
        "IS_ARRAY": str(int(bool(image["array"]))),
        "N": "1" if image["depth"] else "4",
        "IMAGE": f"{_ACCESS[image['access']]} {image['type']}_t",
    }
    return all(bindings.setdefault(word, value) == value for word, value in shape.items())
