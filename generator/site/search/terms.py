"""Splitting text into search terms. static/search/terms.js splits a query in the same way."""

# ruff: noqa: RUF001

import re
import string
import unicodedata
from collections.abc import Iterator
from functools import cache

LONGEST_TERM = 40

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "sigma sigma tau upsilon phi chi psi omega"
).split()
# Letters that Unicode does not take apart into a plain letter and an accent.
_PLAIN = {"ø": "o", "ł": "l", "ß": "ss", "ı": "i", "ȷ": "j", "đ": "d", "ð": "d", "ħ": "h"}
_PLAIN |= {"æ": "ae", "œ": "oe", "þ": "th", "ς": "σ"}
# A few Greek letters are symbols, which people type by name. A longer run is a Greek word.
_SYMBOLS = re.compile("(?<![α-ω])[α-ω]{1,3}(?![α-ω])")
# Chinese and Japanese have no spaces, so each character is a term.
_TERM = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_JOINER = re.compile("[-_^'\u2019\u0370-\u03ff]")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_AFTER_A_NAME = ("jr", "sr", "ii", "iii")
_NOT_ASCII = re.compile("[^\0-\x7f]")
_KEPT = (string.ascii_lowercase + string.digits).encode()
# A table for `bytes.translate` that lowers letters, keeps digits and turns all else into spaces.
_ASCII_TERMS = bytes(byte if byte in _KEPT else 32 for byte in bytes(range(256)).lower())


def terms_of(text: str) -> list[str]:
    """Return the runs of letters and digits in a text, in lower case and without accents."""
    if not text.isascii():
        text = _SYMBOLS.sub(_spell_greek, _NOT_ASCII.sub(lambda letter: _folded(letter[0]), text))
    # These signs tell C++ and C# from C.
    text = text.replace("++", " plusplus ").replace("#", " sharp ")
    if text.isascii():
        terms = text.encode().translate(_ASCII_TERMS).decode().split()
    else:
        terms = _TERM.findall(text.lower())
    if terms and max(map(len, terms)) > LONGEST_TERM:
        return [term[:LONGEST_TERM] for term in terms]
    return terms


def other_spellings(text: str) -> Iterator[str]:
    """Yield other ways in which a reader may type the words of a text.

    A word in parts, such as non-linear or O'Brien, may be typed as one, and Müller as Mueller.
    """
    if text.isascii() and not _JOINER.search(text):
        return
    for word in text.lower().split():
        if _JOINER.search(word) and len(parts := terms_of(word)) > 1:
            yield "".join(parts)[:LONGEST_TERM]
        if not word.isascii() and (spelled := word.translate(_UMLAUTS)) != word:
            yield from set(terms_of(spelled)).difference(terms_of(word))


def initialled_names(authors: str) -> Iterator[str]:
    """Yield each author's family name with each initial, such as "noether e".

    The family name comes first, so that the term sorts into the same file as the name alone.
    """
    for name in authors.split(","):
        words = [term for term in terms_of(name.partition("(")[0]) if term not in _AFTER_A_NAME]
        for given in words[:-1]:
            yield f"{words[-1]} {given[0]}"


@cache
def _folded(letter: str) -> str:
    """Return a letter in lower case and without its accents."""
    parts = unicodedata.normalize("NFKD", letter).lower()
    return "".join(_PLAIN.get(part, part) for part in parts if unicodedata.category(part)[0] != "M")


def _spell_greek(symbols: re.Match[str]) -> str:
    return "".join(f" {_GREEK_NAMES[ord(letter) - 0x3B1]} " for letter in symbols[0])
