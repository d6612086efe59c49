"""Reading lists in CSL-JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..entries import ListEntry, Unreadable, entry_of

_FIELD_OF_VARIABLE = {
    "container-title": "journal",
    "collection-title": "series",
    "archive_location": "eid",
    "page": "pages",
}
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\n]')


def read_csl(text: str) -> Iterator[ListEntry | Unreadable]:
    """Yield an entry for each item of a CSL-JSON file, or an Unreadable for what is malformed."""
    starts, line_of = _first_lines(text), dict[int, int]()

    def note_line(item: dict[str, Any]) -> dict[str, Any]:
        line_of[id(item)] = next(starts)
        return item

    try:
        items = json.loads(text, parse_float=str, parse_int=str, object_hook=note_line)
    except json.JSONDecodeError as error:
        yield Unreadable(error.lineno, f"the file is not valid JSON: {error.msg}")
        return
    except RecursionError:
        yield Unreadable(None, "the file nests too deeply to be CSL-JSON")
        return
    if isinstance(items, dict):
        # Zotero's web API wraps the list, and a DOI resolver gives one item alone.
        items = items.get("items", [items])
    if not isinstance(items, list):
        yield Unreadable(None, "the file is not CSL-JSON, which is a list of items")
        return
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            yield Unreadable(None, f"item {number} is not a CSL item, which is an object")
            continue
        fields = {
            _FIELD_OF_VARIABLE.get(name.lower(), name.lower()): value.strip()
            for name, value in item.items()
            if isinstance(value, str)
        }
        key = fields.get("citation-key") or fields.get("id") or f"item {number}"
        yield entry_of(fields, line=line_of[id(item)], key=key)


def _first_lines(text: str) -> Iterator[int]:
    """Yield the line on which each JSON object starts, in the order in which they end."""
    line, unclosed = 1, []
    for token in _TOKEN.finditer(text):
        if token[0] == "\n":
            line += 1
        elif token[0] == "{":
            unclosed.append(line)
        elif token[0] == "}":
            yield unclosed.pop()
