"""What an audit is asked to hold a mirror to."""

import re
from datetime import timedelta
from typing import NamedTuple

from ..errors import ConfigError
from ..format.log.notes import Checkpoint, VerifierKey
from ..protocol.keys import Keyring

_AGE_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class AuditOptions(NamedTuple):
    keyring: Keyring
    concurrency: int = 1
    sample: int | None = None
    max_age: timedelta | None = None
    expected_digest: str | None = None
    log_key: VerifierKey | None = None
    since: Checkpoint | None = None


def parse_age(typed: str) -> timedelta:
    if match := re.fullmatch(r"(\d{1,8})\s*([smhdw])", typed.strip().lower()):
        return timedelta(**{_AGE_UNITS[match[2]]: int(match[1])})
    raise ConfigError(f"{typed!r} is not an age. Write a number and s, m, h, d or w, such as 30d.")


def parse_digest(typed: str) -> str:
    if re.fullmatch("[0-9a-f]{64}", digest := typed.strip().lower()):
        return digest
    raise ConfigError(f"{typed!r} is not a root digest, which has 64 hex digits.")
