"""Reading lists in BibTeX and biblatex."""

import logging
import re
from collections.abc import Iterator

from bibtexparser import model
from bibtexparser.entrypoint import parse_string

from .entries import ListEntry, Unreadable, entry_of

_TOKEN = re.compile(
    r"(?P<start>@[ \t]*+(?P<type>\w++)(?P<gap>\s*+)(?P<opening>[{(]))"
    r"|(?P<comment>(?<![^\s,{}\"])%)|\\.|[{}\")\n]"
)
_LINE_END = re.compile(r",?[ \t]*$", re.MULTILINE)


def read_bibtex(text: str) -> Iterator[ListEntry | Unreadable]:
    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    blocks = parse_string("".join(_simplified(text))).blocks
    for block in blocks:
        line = (block.start_line or 0) + 1
        if isinstance(block, model.ParsingFailedBlock):
            if block.ignore_error_block is None:
                start = (block.raw or "").partition("\n")[0][:80]
                yield Unreadable(line, f"the entry {start!r} is not valid BibTeX")
                continue
            # A repeated key or field is common in merged files, and spoils nothing that we need.
            block = block.ignore_error_block
        if isinstance(block, model.Entry):
            fields = {item.key.lower(): str(item.value).strip('{}" \t\n') for item in block.fields}
            yield entry_of(fields, line=line, key=block.key)
    if blocks and all(isinstance(block, model.ImplicitComment) for block in blocks):
        yield Unreadable(None, "the file holds no BibTeX entry")


def _simplified(text: str) -> Iterator[str]:
    """The same entries on the same lines, without what bibtexparser misreads.

    That is a % comment, a gap after the entry type, and a backslash at the end of a value.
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
        elif match["start"]:
            token, position = "@", match.start() + 1
        elif match["comment"] and not in_value:
            line_end = text.find("\n", position)
            token, position = "", len(text) if line_end < 0 else line_end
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
