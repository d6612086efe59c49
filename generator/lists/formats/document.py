"""Documents that mention papers among other text, such as a web page or a .bbl file."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ...protocol.identifiers import Identifier
from ..entries import Advice, Item, ListEntry, NeedsAPaper, Unreadable, most_exact
from ..mentions import BARE_ID, mentioned_doi, mentions, words_of
from .text_list import read_line

# An item of a bibliography, as BibTeX, biber and amsrefs write it, or the end of one.
_ITEM = re.compile(
    r"\\(?:bibitem\s*+(?:\[(?:(?!\\bibitem).)*?\][\s%]*+)?|entry|bib\*?)\s*+\{([^{}#\s]+)\}"
    r"|\\end\{(?:thebibliography|biblist)\}",
    re.DOTALL,
)
# A table's row is a line, except in HTML.
_ROW = re.compile(r"<tr\b(?:(?!</?tr\b)[\s\S])*+|(?:(?!<tr\b).)++", re.IGNORECASE)
_CELL_BORDER = re.compile(r"([|\t]|&(?!#?\w+;)|\\\\|</t[dh]>)", re.IGNORECASE)
_YAML_COMMENT = re.compile(r"^[ \t]*+#.*", re.MULTILINE)
_LINES_THAT_SHOW_A_LIST = 100


def read_document(text: str) -> Iterator[Item]:
    """Yield the papers that a document mentions. In one that is a list, bare ids count too."""
    yield from _listed_or_mentioned(text) if is_plain_list(text) else mentioned_entries(text)
    yield NeedsAPaper()


def read_yaml(text: str) -> Iterator[Item]:
    """Read YAML as a document, less the lines that are commented out."""
    return read_document(_YAML_COMMENT.sub("", text))


def read_bbl(text: str) -> Iterator[Item]:
    """Read a typeset bibliography as a document, and say so if its style has dropped the ids."""
    yield from (items := list(read_document(text)))
    yield from advice_on_dropped_ids(items)


def advice_on_dropped_ids(items: Iterable[Item]) -> Iterator[Advice]:
    """Say so if most entries of a typeset bibliography show no id."""
    entries = [item for item in items if isinstance(item, ListEntry) and item.key]
    if 2 * (lacking := sum(not entry.identifier for entry in entries)) > len(entries):
        yield Advice(
            None,
            f"{lacking:,} of its {len(entries):,} entries show no arXiv id, which most styles "
            "leave out of a .bbl file. Check the manuscript's .tex file, with its .bib files",
        )


def is_plain_list(text: str) -> bool:
    """Say whether most of a text's first lines hold only identifiers, leaving out those with #."""
    lines = (line for line in text.split("\n") if line.partition("#")[0].strip())
    are_listed = [bool(_listed(line, 0)) for line in islice(lines, _LINES_THAT_SHOW_A_LIST)]
    return 2 * sum(are_listed) > len(are_listed)


def mentioned_entries(text: str) -> Iterator[ListEntry]:
    """Yield each item of a text's bibliography, and once each other paper that it mentions."""
    seen: set[Identifier] = set()
    for key, line, part in _parts(_ROW.sub(_with_lone_id_labelled, text)):
        found = list(mentions(part, needs_label=not key))
        if key and found:
            # The key goes to the item's own paper, which comes before any that it cites.
            identifiers = [mention.identifier for mention in found]
            yield ListEntry(line, key, most_exact(identifiers))
            own = "", identifiers[0].arxiv_id
            found = [mention for mention in found if mention.identifier.arxiv_id not in own]
        elif key:
            yield ListEntry(line, key, doi=mentioned_doi(part))
        for identifier, _, lines_before in found:
            if identifier not in seen:
                seen.add(identifier)
                yield ListEntry(line + lines_before, identifier=identifier)


def _with_lone_id_labelled(row: re.Match[str]) -> str:
    """Label each id that is alone in a cell, if the row names no other paper."""
    if not BARE_ID.search(row[0]) or any(mentions(row[0])):
        return row[0]
    cells = _CELL_BORDER.split(row[0])
    return "".join(
        BARE_ID.sub(r"arXiv:\g<0>", cell)
        if len(cells) > 1 and BARE_ID.fullmatch(words_of(cell).strip(" \n*`"))
        else cell
        for cell in cells
    )


def _parts(text: str) -> Iterator[tuple[str, int, str]]:
    """Split a text at each item of a bibliography. Yield each part's key, first line and text."""
    key, line, start, heading = "", 1, 0, ""
    for item in _ITEM.finditer(text):
        yield key, line, (part := heading + text[start : item.start()])
        line += part.count("\n")
        key, start, heading = item[1] or "", item.end(), "\n" * item[0].count("\n")
    yield key, line, heading + text[start:]


def _listed_or_mentioned(text: str) -> list[ListEntry]:
    """Return the identifiers on the lines that hold nothing else, and the other lines' mentions."""
    entries, other_lines = [], []
    for number, line in enumerate(text.split("\n"), 1):
        entries += (listed := _listed(line, number))
        other_lines.append("" if listed else line)
    entries += mentioned_entries("\n".join(other_lines))
    return sorted(entries, key=lambda entry: entry.line or 0)


def _listed(line: str, number: int) -> list[ListEntry]:
    """Return the entries of a line that holds only identifiers and perhaps a comment, or none.

    A word can have the form of a Pith Number, so one without digits counts only in capitals.
    """
    entries = []
    for item in read_line(line.partition("#")[0].strip(), number):
        if isinstance(item, Unreadable) or not item.identifier:
            return []
        if item.identifier.prefix.isalpha() and item.identifier.prefix not in line:
            return []
        entries.append(item)
    return entries
