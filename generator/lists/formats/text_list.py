"""Reading lists in plain text: identifiers, with # before a comment."""

import re
from collections.abc import Iterator

from ...protocol.identifiers import SUFFIX_LENGTH, Identifier, explain_refusal, parse_identifier
from ..entries import ListEntry, Unreadable, unmistakable_identifier
from ..mentions import journal_doi

_ALIAS_LENGTHS = (8, 12, 16, SUFFIX_LENGTH)
# "arXiv preprint arXiv:" before an id, and "v1 [cs.AR] 21 Feb 2024" after it.
_WORDS_AROUND = 5
_OTHER_FORMATS = {
    ".bib": re.compile(r"^[ \t]*@\w+[ \t]*[{(]", re.MULTILINE),
    ".ris": re.compile(r"^[ \t]*TY {1,2}- ", re.MULTILINE),
}


def read_text_list(text: str) -> Iterator[ListEntry | Unreadable]:
    """Yield an entry for each identifier in a plain list, and an Unreadable for other text."""
    for ending, start in _OTHER_FORMATS.items():
        if match := start.search(text):
            line = text.count("\n", 0, match.start()) + 1
            yield Unreadable(line, f"this is a {ending} entry, so name the file *{ending}")
    for line, content in enumerate(text.split("\n"), 1):
        if typed := content.partition("#")[0].strip():
            yield from read_line(typed, line)


def read_line(typed: str, line: int) -> Iterator[ListEntry | Unreadable]:
    """Yield an entry for each identifier on one line, and an Unreadable for leftover words."""
    whole = parse_identifier(typed)
    parts = list(_parts(re.findall(r"[^\s,;|]+", typed)))
    named = [(part, identifier) for part, identifier in parts if identifier]
    # A whole Pith Number may be written in groups, each of which looks like a short one.
    in_groups = whole and len(whole.prefix) == SUFFIX_LENGTH and whole not in dict(named).values()
    if whole and (len(named) < 2 or in_groups):
        yield ListEntry(line, identifier=whole, typed=typed)
        return
    strays = " ".join(part for part, identifier in parts if not identifier)
    for part, identifier in named:
        if not strays or unmistakable_identifier(part):
            yield ListEntry(line, identifier=identifier, typed=part)
    if strays:
        shown = strays if any(unmistakable_identifier(part) for part, _ in named) else typed
        yield Unreadable(line, f"{shown[:80]!r} {explain_refusal(shown)}", journal_doi(shown))


def _parts(words: list[str]) -> Iterator[tuple[str, Identifier | None]]:
    """Split a line's words into runs, and yield each run's text with its identifier or None.

    An identifier's run includes the words that belong to it, such as a label before it or a date
    after it.
    """
    alone = [_identifier_in_word(word) for word in words]
    start = 0
    for index, identifier in enumerate(alone):
        if not identifier:
            continue
        first, end = index, index + 1
        for earlier in range(index - 1, max(start, index - _WORDS_AROUND) - 1, -1):
            # A link reads the same after anything, so only a label is taken to belong to it.
            if re.search("[0-9]", words[earlier]):
                break
            if parse_identifier(" ".join(words[earlier : index + 1])) == identifier:
                first = earlier
        for later in range(index + 1, min(len(words), index + 1 + _WORDS_AROUND)):
            if alone[later]:
                break
            longer = parse_identifier(" ".join(words[index : later + 1]))
            if longer and longer._replace(version=None) == identifier._replace(version=None):
                end, identifier = later + 1, longer
        if start < first:
            yield " ".join(words[start:first]), None
        yield " ".join(words[first:end]), identifier
        start = end
    if start < len(words):
        yield " ".join(words[start:]), None


def _identifier_in_word(word: str) -> Identifier | None:
    """Parse one word among others as an identifier, or return None.

    Without a label, a short Pith Number needs a digit or capitals, and a usual length.
    """
    identifier = parse_identifier(word)
    if not identifier or identifier.arxiv_id or unmistakable_identifier(word):
        return identifier
    is_marked = word.isupper() or (word.islower() and not identifier.prefix.isalpha())
    return identifier if is_marked and len(identifier.prefix) in _ALIAS_LENGTHS else None
