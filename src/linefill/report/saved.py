"""JSON: writing results, and reading saved profiles back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from linefill.inputs.files import read_bytes
from linefill.model.certainty import Speed
from linefill.model.change import Compared
from linefill.model.errors import InputError
from linefill.model.profile import SCHEMA, Profile, Result
from linefill.model.sequence import SequenceComparison, SequenceProfile
from linefill.model.study import Study, Tuning
from linefill.report.saved_sequence import sequence_from
from linefill.report.sequence import comparison
from linefill.report.study.speeds import speeds

LARGEST_FILE_BYTES = 256 << 20
_REMEDY = "A saved profile is what `linefill analyze LAUNCH --json FILE` writes."


def to_json(result: Result) -> str:
    content = _content(result)
    try:
        encoded = msgspec.json.encode(content)
    except UnicodeEncodeError:  # JSON cannot hold a file name that is not UTF-8
        encoded = msgspec.json.encode(_spelt_out(msgspec.to_builtins(content)))
    return msgspec.json.format(encoded, indent=2).decode() + "\n"


def _content(result: Result) -> Any:
    if isinstance(result, Compared):
        content = _content(result.result)
        return (content if isinstance(content, dict) else msgspec.to_builtins(content)) | {
            "baseline": result.change
        }
    return _study_content(result) if isinstance(result, Study) else result


def _spelt_out(content: Any) -> Any:
    if isinstance(content, dict):
        return {_spelt_out(key): _spelt_out(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [_spelt_out(item) for item in content]
    return content.encode(errors="backslashreplace").decode() if isinstance(content, str) else content


def _study_content(study: Study) -> dict[str, Any]:
    """`profiles` holds nothing but profiles; `rows` also has the refusals, and points into it."""
    indices = iter(range(len(study.trials)))
    rows = [
        msgspec.structs.asdict(trial) | {"profile": next(indices) if trial.profile else None} | _speed(speed)
        for trial, speed in zip(study.trials, speeds(study), strict=True)
    ]
    content: dict[str, Any] = {"schema": SCHEMA, "command": study.command, "rows": rows, "notes": study.notes}
    if isinstance(study, SequenceProfile):
        for row, ranked in zip(rows, study.trials, strict=True):
            row["time_ns"] = None if ranked.each_ns is None else round(ranked.total_ns, 1)
        content |= _whole(study)
    if isinstance(study, SequenceComparison):
        content["sequences"] = [
            (_whole(each.sequence) if each.sequence else {})
            | {name: getattr(each, name) for name in ("label", "device", "values", "refusal")}
            | _speed(speed)
            for each, speed in zip(study.sequences, comparison.speeds(study), strict=True)
        ]
    if isinstance(study, Tuning):
        content["baseline"] = study.baseline.values if study.baseline else None
        names = ("reference", "measured_on", "screened", "interrupted")
        content |= {name: getattr(study, name) for name in names}
    return content | {"profiles": study.profiles}


def _speed(speed: Speed | None) -> dict[str, Any]:
    return dict(zip(("speed", "tie", "rests_on"), speed or (None, None, None), strict=True))


def _whole(sequence: SequenceProfile) -> dict[str, Any]:
    names = (name for name in sequence.__struct_fields__ if name not in ("trials", "notes", "simulated"))
    return {name: getattr(sequence, name) for name in names}


def load_profiles(path: str | PathLike[str]) -> tuple[Profile, ...]:
    """The profile that `analyze` saved, or all those of a saved study."""
    with _opened(path) as content:
        if "profiles" in content:
            return msgspec.convert(content, _SavedStudy).profiles
        return (msgspec.convert(content, Profile),)


def load_sequence(path: str | PathLike[str]) -> SequenceProfile | None:
    """None if the file is a saved result of another kind."""
    with _opened(path) as content:
        return sequence_from(content) if content.get("command") == SequenceProfile.command else None


def load_result(path: str | PathLike[str]) -> Profile | SequenceProfile:
    """What `analyze` or `exec` saved."""
    return load_sequence(path) or load_profile(path)


@contextmanager
def _opened(path: str | PathLike[str]) -> Iterator[dict[str, Any]]:
    content, name = _read(Path(path)), str(path)
    schema = content.get("schema") if isinstance(content, dict) else None
    if type(schema) is not int or schema < 1:
        raise InputError("this is not a saved profile: it has no schema number", _REMEDY, name)
    if schema > SCHEMA:
        raise InputError(
            f"this profile has schema {schema}, and this linefill reads up to {SCHEMA}",
            "Upgrade linefill.",
            name,
        )
    try:
        yield content
    except msgspec.ValidationError as error:
        raise InputError(f"this is not a complete profile: {error}", _REMEDY, name) from None


def load_profile(path: str | PathLike[str]) -> Profile:
    profiles = load_profiles(path)
    if len(profiles) != 1:
        raise InputError(
            f"this is a study with {len(profiles)} profiles, not one profile", _REMEDY, str(path)
        )
    return profiles[0]


class _SavedStudy(msgspec.Struct):
    profiles: tuple[Profile, ...]


def _read(path: Path) -> Any:
    """Python's reader takes a BOM and the UTF-16 of PowerShell's `>`, and names the line of a mistake."""

    data = read_bytes(path, "saved profile", LARGEST_FILE_BYTES)
    try:
        return json.loads(data, parse_constant=_finite, parse_float=_finite)
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg}", _REMEDY, str(path), error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not JSON: {error}", _REMEDY, str(path)) from None


def _finite(text: str) -> float:
    if not isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is no number")
    return number
