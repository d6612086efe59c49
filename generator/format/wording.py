"""Putting what Pith signed into words, for pages and for the terminal alike."""

import json
from typing import Any

from ..protocol.documents import instant

TEXT_CHARACTERS = 600

# Rows of a label and a value.
Fields = list[tuple[str, str]]


def moment_text(timestamp: Any) -> str:
    """Format a timestamp as "2024-02-21 09:30 UTC". Return "" for anything that is not one."""
    exact = instant(timestamp)
    return f"{exact[:10]} {exact[11:16]} UTC" if exact else ""


def fields(value: Any, *shown_elsewhere: str) -> Fields:
    """Return JSON of any shape as rows of label and text, without empty values and the keys given.

    The text is never a link and never markup.
    """
    named = value if isinstance(value, dict) else {"value": value}
    return [
        (as_words(key).strip() or "value", item if isinstance(item, str) else _as_json(item))
        for key, item in named.items()
        if key not in shown_elsewhere and item not in (None, "", [], {})
    ]


def _as_json(value: Any) -> str:
    """Write a value as JSON, which spells each key once, so it grows no faster than the data."""
    return json.dumps(value, ensure_ascii=False)


def as_words(name: str) -> str:
    """Turn a name such as "ref_index" into words, cut to a length that suits a label."""
    return name[:100].replace("_", " ")


def finding_line(
    label: str, version: int | None, ref_index: int | None, note: str, excerpt: str
) -> str:
    """Return a finding as one line, with what an author needs in order to mend the paper."""
    places = [f"version {version}"] if version else []
    places += [f"reference {ref_index}"] if ref_index is not None else []
    places += [f"printed as: {shortened(excerpt)}"] if excerpt.strip() else []
    where = f" [{', '.join(places)}]" if places else ""
    return f"{label}: {shortened(note) or 'Pith gives no note.'}{where}"


def correction_line(payload: Any) -> str:
    """Return a correction as one line, with the names of its fields if it has several."""
    named = fields(payload)
    texts = (text if len(named) == 1 else f"{name}: {text}" for name, text in named)
    return f"Correction: {shortened('; '.join(texts))}"


def shortened(text: str) -> str:
    """Return one of Pith's texts on one line, cut to a length that suits a message."""
    text = " ".join(text.split())
    return text if len(text) <= TEXT_CHARACTERS else f"{text[:TEXT_CHARACTERS]}…"
