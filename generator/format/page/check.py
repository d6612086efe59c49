"""Comparing a record's page with its signed file. static/page-check.js does so in a browser.

A fact is something that the signed file says. A mark is the element of the page that shows it.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ...protocol.findings import SeparateEvent
from ...protocol.verdict import Accepted
from .citation import citation_problems
from .drawn_formula import draws
from .facts import Fact, Marks, facts_of, paper_facts, proven_byline, signed_file
from .formula_layout import drawn_texts, keeps_layout
from .marks import Mark, MarkedPage
from .shown_text import read_so_far, reads_as
from .tex_syntax import without_controls

QUOTED_CHARACTERS = 700
WORDS_BEFORE, WORDS_AFTER = 3, 6


def page_problems(
    page: MarkedPage, accepted: Accepted, events: Sequence[SeparateEvent] = ()
) -> Iterator[tuple[str, str]]:
    """Yield the name of each fact that the page gets wrong, and what is wrong with it.

    `events` are the separate events of the record's paper.
    """
    marks = _group_by_name(page.marks)
    facts: dict[str, list[Fact]] = {}
    for fact in (*facts_of(accepted, events), *paper_facts(accepted, marks)):
        if _signed_text(fact):
            facts.setdefault(fact.name, []).append(fact)
    if "whole-abstract" in marks and "whole-abstract" not in facts:
        yield (
            "whole-abstract",
            _describe_unsigned_abstract(accepted, marks.pop("whole-abstract")[0]),
        )
        # A page with a whole abstract shows no excerpt, so that is not a second problem.
        facts = {name: facts[name] for name in facts if not name.startswith("abstract")}
    for name in {**facts, **marks}:
        if problem := _first_problem(facts.get(name, []), marks.get(name, [])):
            yield name[:40], problem
    if page.has_base or page.files != [signed_file(accepted)]:
        yield "signed-file", "the button or the links do not lead to this record's own files"
    yield from citation_problems(page, accepted, proven_byline(accepted, marks))


def _group_by_name(page_marks: list[Mark]) -> Marks:
    """Group the marks that have text by name, and join the parts of a list of authors into one."""
    marks: Marks = {}
    for mark in page_marks:
        if mark.text:
            marks.setdefault(mark.name, []).append(mark)
    # A list of names may continue in a closed <details>, but the first list must start in view.
    for position, name in enumerate(name for name in ("byline", "authors") if name in marks):
        pieces = marks[name]
        whole = Mark(
            name,
            parts=[part for piece in pieces for part in (*piece.parts, " ")],
            links=[link for piece in pieces for link in piece.links],
            drawings=[drawing for piece in pieces for drawing in piece.drawings],
            typed=pieces[0].typed,
            is_hidden=any(piece.is_hidden for piece in pieces),
            is_folded=position == 0 and pieces[0].is_folded,
        )
        marks[name] = [whole]
    return marks


def _first_problem(facts: list[Fact], marks: list[Mark]) -> str:
    """Compare the facts and marks of one name in order. Return the first problem, or "" if none."""
    for fact, mark in zip_longest(facts, marks):
        if fact and mark and _text_matches(fact, mark):
            if mark.is_hidden or mark.is_folded:
                return f"the page hides or obscures {_quoted(_signed_text(fact))}"
            if mark.links != ([fact.link] if fact.link else []):
                return f"the link on {_quoted(mark.text)} should lead {_target(fact)}"
            for source, mathml in mark.drawings:
                texts = list(drawn_texts(mathml))
                if not (draws(source, texts) and keeps_layout(source, "".join(texts))):
                    return f"the page draws {_quoted(''.join(texts))} for {_quoted(source)}"
        elif len(marks) > len(facts):
            return f"the page shows {_quoted(mark.text)}, which the signed file lacks"
        elif len(marks) < len(facts):
            return f"the page lacks {_quoted(_signed_text(fact))}"
        else:
            return _describe_difference(fact, mark)
    return ""


def _describe_unsigned_abstract(accepted: Accepted, mark: Mark) -> str:
    """Describe how a whole abstract differs from the signed one.

    Only its hash and an excerpt are signed, so a difference can be located only in the excerpt.
    """
    excerpt = " ".join(accepted.text.abstract.split())
    typed = " ".join((mark.typed or mark.text).split())
    if typed.startswith(excerpt):
        return "the abstract lacks the signed hash, and differs after the excerpt in the file"
    return _describe_difference(Fact("", excerpt), Mark("", [typed]))


def _describe_difference(fact: Fact, mark: Mark) -> str:
    """Quote the page and the signed file around the first word in which they differ."""
    start, signed, shown = "", _signed_text(fact), mark.text
    if fact.form != "plain":
        start, signed, shown = read_so_far(fact.text, mark.parts, fact.form == "flat")
    signed_words, shown_words = (start + signed).split(), (start + shown).split()
    words_alike = 0
    for signed_word, shown_word in zip(signed_words, shown_words, strict=False):
        if signed_word != shown_word:
            break
        words_alike += 1
    has = _quote_around(shown_words, words_alike)
    should_have = _quote_around(signed_words, words_alike)
    return f"the page has {has} where the signed file has {should_have}"


def _quote_around(words: list[str], place: int) -> str:
    first, end = max(place - WORDS_BEFORE, 0), place + WORDS_AFTER
    opening = "… " if first > 0 else ""
    closing = " …" if end < len(words) else ""
    return _quoted(opening + " ".join(words[first:end]) + closing)


def _text_matches(fact: Fact, mark: Mark) -> bool:
    """Tell whether a mark shows a fact's text: exactly, or as a rendering of its TeX."""
    if fact.form == "plain":
        return mark.text == _signed_text(fact)
    return reads_as(fact.text, mark.parts, flattened=fact.form == "flat")


def _signed_text(fact: Fact) -> str:
    """Return a fact's text with single spaces. Plain text also loses its control characters."""
    text = without_controls(fact.text) if fact.form == "plain" else fact.text
    return " ".join(text.split())


def _target(fact: Fact) -> str:
    return f"to {fact.link}" if fact.link else "nowhere"


def _quoted(text: str) -> str:
    return f"“{text[:QUOTED_CHARACTERS]}{'…' if len(text) > QUOTED_CHARACTERS else ''}”"
