"""From text to the terms of the search index. static/search-terms.js does the same to a query."""

# ruff: noqa: RUF001

import re
import string
import unicodedata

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
_KEPT = (string.ascii_lowercase + string.digits).encode()
_ASCII_TERMS = bytes(byte if byte in _KEPT else 32 for byte in bytes(range(256)).lower())


def terms_of(text: str) -> list[str]:
    """Runs of letters and digits, in lower case and without accents."""
    if text.isascii():
        terms = text.encode().translate(_ASCII_TERMS).decode().split()
    else:
        terms = _TERM.findall(_SYMBOLS.sub(_spell, _folded(text)))
    if terms and max(map(len, terms)) > LONGEST_TERM:
        return [term[:LONGEST_TERM] for term in terms]
    return terms


def joined_terms_of(text: str) -> list[str]:
    """A word in parts, such as non-linear or O'Brien, is also typed as one."""
    if not _JOINER.search(text):
        return []
    in_parts = (terms_of(word) for word in text.split() if _JOINER.search(word))
    return ["".join(parts)[:LONGEST_TERM] for parts in in_parts if len(parts) > 1]


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).lower()
    return "".join(
        letter if letter.isascii() else _PLAIN.get(letter, letter)
        for letter in letters
        if letter.isascii() or unicodedata.category(letter)[0] != "M"
    )


def _spell(symbols: re.Match[str]) -> str:
    return "".join(f" {_GREEK_NAMES[ord(letter) - 0x3B1]} " for letter in symbols[0])
