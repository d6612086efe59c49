"""Strict JSON in, and the two spellings out: canonical for hashes, compact for publishing."""

import hashlib
import json
import math
from typing import Any

from .. import limits

JsonObject = dict[str, Any]

_CANONICAL = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False
)
_COMPACT = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False)
_TOO_DEEP = f"nested deeper than the limit of {limits.NESTING} levels"


class BadJsonError(ValueError):
    """JSON that is ambiguous or past a limit."""


class NotJsonError(BadJsonError):
    """Bytes that are not JSON at all."""


def parse(data: bytes) -> Any:
    if len(data) > limits.FILE_BYTES:
        raise BadJsonError(f"larger than the limit of {limits.FILE_BYTES // limits.MIB} MiB")
    try:
        value = json.loads(
            data,
            object_pairs_hook=_unique_keys,
            parse_float=_finite,
            parse_constant=_finite,
            parse_int=_bounded,
        )
    except RecursionError:
        raise BadJsonError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise NotJsonError(f"not JSON: {error}") from None
    except UnicodeDecodeError as error:
        raise NotJsonError(
            f"not JSON: byte {error.start} is not valid {error.encoding.upper()}; "
            "save the file as UTF-8"
        ) from None
    _check_nesting(value)
    return value


def compact(value: Any) -> bytes:
    return _COMPACT.encode(value).encode()


def digest(value: Any) -> str:
    """Pith's H(x). It is defined by Python's json.dumps, and is not RFC 8785."""
    return sha256(_CANONICAL.encode(value).encode())


def digest_without(value: JsonObject, *left_out: str) -> str:
    return digest({key: item for key, item in value.items() if key not in left_out})


def text_digest(text: str) -> str:
    """The hash of a title or abstract, which ignores letter case and spacing."""
    return sha256(" ".join(text.split()).lower().encode())


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _unique_keys(pairs: list[tuple[str, Any]]) -> JsonObject:
    value = dict(pairs)
    if len(value) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise BadJsonError(f"the key {key[:60]!r} is repeated in one object")
            seen.add(key)
    return value


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise BadJsonError(f"{text[:30]} is not a finite number")
    return number


def _bounded(text: str) -> int:
    if len(text.lstrip("-")) > limits.INTEGER_DIGITS:
        raise BadJsonError(f"an integer is past the limit of {limits.INTEGER_DIGITS} digits")
    return int(text)


def _check_nesting(value: Any) -> None:
    level: list[Any] = [[value]]
    for _ in range(limits.NESTING + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise BadJsonError(_TOO_DEEP)
