"""Reading lists in BibTeX and biblatex."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

from bibtexparser import model
from bibtexparser.entrypoint import parse_string

from ..entries import ListEntry, Unreadable, entry_of

_TOKEN = re.compile(
    r"(?P<start>@[ \t]*+(?P<type>\w++)(?P<gap>\s*+)(?P<opening>[{(]))"
    r"|(?P<comment>(?<![^\s,{}\"])%)|\\.|[{}\")\n]"
)
_LINE_END = re.compile(r",?[ \t]*$", re.MULTILINE)
_FIELD = r"[\w-]++[ \t]*+="
_NO_KEY = re.compile(rf"\s*+{_FIELD}")
# A % before an entry's first line is meant for its fields too.
_COMMENT = re.compile(rf"%[% \t]*+@\w+ ?[{{(].*\n[ \t]*{_FIELD}.*(?:\n[ \t]*[^@}}\s].*)*|.*")
# BibTeX takes all text between entries for a comment, even what is left of a damaged one.
_PART_OF_AN_ENTRY = re.compile(r'^[ \t]*@(?!comment)\w|=\s*[{"]', re.MULTILINE | re.IGNORECASE)
_KEY = re.compile(r"\s*@\w+\s*[{(]\s*([^\s,={}]+)(?![^\s,])(?!\s*=)")
_VALUE_TOKEN = re.compile(r'\\.|[{}"#=]')
_LAST_WORD = re.compile(r"(?<![\w-])[\w-]++\s*+\Z")
# Abbreviations can be made of each other, and so double in length with each line.
_ABBREVIATION_CHARACTERS = 1000
# What they may add up to in one file: this, and a few times the file's own length.
_EXPANDED_CHARACTERS = 1_000_000
_EXPANSION_FACTOR = 4
_REPEATS_OF_A_FIELD = 5
# An entry at the start of a line ends whatever came before, so a file can be cut there.
_CUT = re.compile(r"\n(?=[ \t]*+@[ \t]*+\w++\s*+[{(])")
_START = re.compile(r"@[ \t]*+(\w++)\s*+[{(](?:\s|%.*+)*+([^\s,={}]*+)")
_ALIASES = re.compile(r'ids\s*+=\s*+[{"]([^{}"]*+)')

_Item = ListEntry | Unreadable


class _TooMuchTextError(Exception):
    """A file's abbreviations stand for more text than any bibliography has."""


class _Abbreviations:
    """The @string values that one file may use, and how much more text they may stand for."""

    def __init__(self, values: dict[str, str], file: str) -> None:
        self._values = values
        self._characters_left = self.limit = _EXPANDED_CHARACTERS + _EXPANSION_FACTOR * len(file)

    def define(self, name: str, value: str) -> None:
        self._values[name.lower()] = self.joined(_parts_of(value)[0])[:_ABBREVIATION_CHARACTERS]

    def joined(self, parts: list[str]) -> str:
        """Return the text of a value's parts. Each is in braces, in quotes, or an abbreviation."""
        return "".join(
            part[1:-1] if part.startswith(("{", '"')) else self._expanded(part) for part in parts
        )

    def _expanded(self, name: str) -> str:
        text = self._values.get(name.lower(), name)
        self._characters_left -= len(text)
        if self._characters_left < 0:
            raise _TooMuchTextError
        return text


def read_bibtex(text: str) -> list[_Item]:
    """Return each entry of a BibTeX file, and an Unreadable for each damaged part."""
    return _read(text, None, _Abbreviations({}, text))


class Bibliography:
    """A manuscript's .bib files. They may be huge, so only the entries that it cites are read."""

    def __init__(self, files: Iterable[tuple[Path, str, int]]) -> None:
        """Take the path and the text of each file, and how many lines come before that text."""
        # By each key and alias in lower case, the pieces of the files that may hold its entry.
        self._pieces: dict[str, list[tuple[Path, str, int, int, int, _Abbreviations]]] = {}
        strings: dict[str, str] = {}
        for path, text, line in files:
            abbreviations = _Abbreviations(strings, text)
            # Only their places are kept, since the pieces would double the memory.
            cuts = (cut.end() for cut in _CUT.finditer(text))
            for start, end in pairwise([0, *cuts, len(text)]):
                starts = _START.findall(lowered := (piece := text[start:end]).casefold())
                aliases = ",".join(_ALIASES.findall(lowered)).replace(",", " ").split()
                for key in dict.fromkeys([*(key for _, key in starts), *aliases]):
                    place = path, text, start, end, line + 1, abbreviations
                    self._pieces.setdefault(key, []).append(place)
                if any(kind == "string" for kind, _ in starts):
                    _read(piece, line + 1, abbreviations)
                line += piece.count("\n")
        self._read = cache(_read)

    def cited_by(self, key: str) -> list[_Item]:
        """Return the entries with a key, and the papers that come with them. * is every key."""
        if key == "*":
            return [item for each in self._pieces for item in self._entries(each)]
        own = self._entries(key)
        found, followed = list(own), {key}
        for item in found:
            for part in item.parts if isinstance(item, ListEntry) else ():
                found += self._entries(part) if part not in followed else ()
                followed.add(part)
        return [i for i in found if i in own or isinstance(i, Unreadable) or i.identifier]

    def _entries(self, key: str) -> list[_Item]:
        """Return the entries with a key in any letter case. A repeat counts for another paper."""
        key, found = key.casefold(), dict[object, _Item]()
        for path, text, start, end, line, abbreviations in self._pieces.get(key, ()):
            # Damage with no key may be the rest of the entry before it, and hide its paper.
            lacks_a_paper = False
            for item in self._read(text[start:end], line, abbreviations):
                if isinstance(item, Unreadable):
                    is_its_own = item.key.casefold() == key if item.key else lacks_a_paper
                    if is_its_own or not item.line:
                        found[item] = item._replace(file=path)
                elif key in map(str.casefold, (item.key, *item.aliases)):
                    found.setdefault((item.key, item.identifier), replace(item, file=path))
                    lacks_a_paper = not item.identifier
        return list(found.values())


def _read(text: str, line: int | None, abbreviations: _Abbreviations) -> list[_Item]:
    """Read the piece of a file that starts on this line, or with None a whole file."""
    try:
        return list(_read_blocks(text, line, abbreviations))
    except _TooMuchTextError:
        limit = f"the limit of {abbreviations.limit:,} characters"
        return [Unreadable(None, f"its @string abbreviations expand past {limit}")]


def _read_blocks(
    text: str, first_line: int | None, abbreviations: _Abbreviations
) -> Iterator[_Item]:
    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    # A repeated key or field is common in merged files, and spoils nothing that we need.
    blocks = [
        getattr(block, "ignore_error_block", None) or block
        for block in parse_string("".join(_simplified(text)), parse_stack=[]).blocks
    ]
    for string in (block for block in blocks if isinstance(block, model.String)):
        abbreviations.define(string.key, string.value)
    for before, block in zip([None, *blocks], blocks, strict=False):
        line, raw = (block.start_line or 0) + (first_line or 1), block.raw or ""
        if isinstance(block, model.Entry):
            yield _read_entry(block, line, abbreviations)
        elif isinstance(block, model.ParsingFailedBlock):
            yield _damaged(line, raw)
        elif isinstance(block, model.ImplicitComment):
            part = _PART_OF_AN_ENTRY.search(raw)
            if part and not isinstance(before, model.ParsingFailedBlock):
                start = raw.rfind("\n", 0, part.start()) + 1
                yield _damaged(line + raw.count("\n", 0, start), raw[start:])
    if blocks and not first_line and all(isinstance(b, model.ImplicitComment) for b in blocks):
        yield Unreadable(None, "the file holds no BibTeX entry")


def _read_entry(block: model.Entry, line: int, abbreviations: _Abbreviations) -> _Item:
    """Read one entry. A lost comma hides a field, which is damage unless another names the paper.

    Of a field that is given twice, the first value that names a paper counts.
    """
    values: dict[str, list[str]] = {}
    has_lost_comma = False
    for field in block.fields:
        parts, runs_on = _parts_of(field.value)
        has_lost_comma |= runs_on or len(field.key.split()) > 1
        values.setdefault(field.key.lower(), []).append(abbreviations.joined(parts))
    repeats = min(max(map(len, values.values()), default=1), _REPEATS_OF_A_FIELD)
    readings = [
        entry_of(
            {name: texts[: n + 1][-1].strip('{}" \t\n') for name, texts in values.items()},
            line=line,
            key=block.key,
        )
        for n in range(repeats)
    ]
    entry = max(readings, key=lambda entry: (bool(entry.identifier), bool(entry.doi)))
    if has_lost_comma and not entry.identifier:
        return _damaged(line, block.raw or "")

    def keys_in(*names: str) -> tuple[str, ...]:
        return tuple(re.findall(r"[^\s,]+", ",".join(values.get(n, [""])[0] for n in names)))

    return replace(
        entry,
        title=values.get("title", [""])[0],
        authors=values.get("author", [""])[0],
        aliases=keys_in("ids"),
        parts=keys_in("crossref", "entryset", "related", "xdata"),
    )


def _damaged(line: int, text: str) -> Unreadable:
    start, key = text.partition("\n")[0].strip()[:80], _KEY.match(text)
    return Unreadable(
        line,
        f"the entry at {start!r} is not valid BibTeX. Check its @, braces and commas. "
        "To comment it out, put % before each of its lines",
        key=key[1] if key else "",
    )


def _parts_of(value: str) -> tuple[list[str], bool]:
    """Split a field's value at each # that joins two parts, and say if it runs on into a field.

    That is what a lost comma makes of it. The field that it runs into is left out.
    """
    cuts, depth, is_quoted, runs_on = [-1], 0, False, False
    for token in _VALUE_TOKEN.finditer(value) if "#" in value or "=" in value else ():
        is_outside = not depth and not is_quoted
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            depth -= 1
        elif token[0] == '"' and not depth:
            is_quoted = not is_quoted
        elif token[0] == "#" and is_outside:
            cuts.append(token.start())
        elif token[0] == "=" and is_outside:
            value, runs_on = _LAST_WORD.sub("", value[: token.start()]), True
            break
    return [value[start + 1 : end].strip() for start, end in pairwise([*cuts, len(value)])], runs_on


def _simplified(text: str) -> Iterator[str]:
    """Yield the text in pieces, without what bibtexparser misreads, and on the same lines.

    It misreads a % comment, a gap after the entry type, a missing key, and a backslash at the end
    of a value.
    """
    depth = position = 0
    closing = "}"
    is_quoted = has_literal_brace = False
    line_is_blank = True
    while match := _TOKEN.search(text, position):
        between, token = text[position : match.start()], match[0]
        position = match.end()
        line_is_blank = line_is_blank and not between.strip()
        in_value = depth > 1 or is_quoted
        if match["start"] and (line_is_blank or not depth):
            # At the start of a line this also ends an entry that was never closed.
            depth, is_quoted, closing = 1, False, "}" if match["opening"] == "{" else ")"
            token = f"@{match['type']}{match['opening']}{match['gap']}"
            if match["type"].lower() != "string" and _NO_KEY.match(text, position):
                token += ","
        elif match["start"]:
            token, position = "@", match.start() + 1
        elif match["comment"] and not in_value and (comment := _COMMENT.match(text, match.start())):
            token, position = "\n" * comment[0].count("\n"), comment.end()
        elif token == "\\\\":
            token = " "
        elif depth:
            ends_a_path = depth == 2 and not has_literal_brace and _LINE_END.match(text, position)
            if token == "\\}" and ends_a_path:
                token = "}"
            has_literal_brace = in_value and (has_literal_brace or token == "\\{")
            if token == '"' and depth == 1:
                is_quoted = not is_quoted
            elif token == "{":
                depth += 1
            elif (token == "}" and depth > 1) or (token == closing and not in_value):
                depth -= 1
        line_is_blank = token == "\n"
        yield between + token
    yield text[position:]
