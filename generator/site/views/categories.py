"""The names in arXiv's taxonomy of categories, with the archives that have closed."""

from importlib.resources import files

_LINES = files(__package__).joinpath("categories.tsv").read_text(encoding="utf-8").splitlines()
_NAMES = dict(line.split("\t") for line in _LINES)


def category_name(code: str) -> str:
    """The name of a code such as cs.AR, in any letter case. It is empty for an unknown code."""
    return _NAMES.get(code.lower(), "")


def category_label(code: str) -> str:
    """Such as "cs.AR (Hardware Architecture)"."""
    return f"{code} ({name})" if (name := category_name(code)) else code
