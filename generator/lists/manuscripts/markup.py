"""Following a paper in Markdown, Quarto or Typst through its files, to learn what it cites."""

import re
from collections.abc import Iterable, Iterator

from ..entries import Unreadable
from ..mentions import only_line_ends
from .sources import Citation, Files, Manuscript, SourceFile

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|^[ \t]*+//[^\n]*+", re.DOTALL | re.MULTILINE)
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\n.*?\n[ \t]*+(?:---|\.\.\.)", re.DOTALL)
# The setting's value goes on in the lines of a list.
_SETTING = re.compile(
    r"^[ \t]*+bibliography[ \t]*+:(\s*+\[[^\[\]]*+\]|.*+(?:\n\s*+(?:- |#).*+)*+)", re.MULTILINE
)
_YAML_PUNCTUATION = re.compile(r"#.*|(?<!\S)- |[\n,\[\]\"']")
_TYPST_BIBLIOGRAPHY = re.compile(r'"([^"\n]+\.bib)"|bibliography\([\s(]*+"([^"\n]+)"')
_TYPST_INCLUDED = re.compile(r'(?:include|import) *+"([^"\n]+\.typ)"')
_QUARTO_INCLUDED = re.compile(r'\{\{< *+include ++"?([^">\s]++)')
_KEY = re.compile(
    r"(?P<bracket>\[-?)?(?<!\w)@(?:\{(?P<braced>[^{}\s]++)\}|(?P<key>\*|\w(?:[:.#$%&+?/-]?\w)*+))"
    r'(?P<link>\]\()?|(?:cite\(\s*+<|label\(")(?P<label>[^<>"\s]++)|(?P<all>full: *+true)'
)
_CROSS_REFERENCE = re.compile(r"[a-zA-Z]{2,4}[-:]")


def scan_markup(main: SourceFile, files: Files) -> Manuscript:
    """Read a paper and the files that it includes. One with no bibliography cites nothing."""
    found, is_typst = Manuscript(texts=[main]), main.path.suffix.lower() == ".typ"

    def read(names: Iterable[str], ending: str, source: SourceFile) -> Iterator[SourceFile]:
        for name in dict.fromkeys(names):
            if not (path := files.find(name.removeprefix("/"), ending, [source.path.parent])):
                reason = files.why_not_found(name, ending)
                found.unreadable.append(Unreadable(None, reason, file=source.path))
            yield from files.read([path], found.unreadable)

    if main.path.suffix.lower() == ".qmd":
        # A Quarto project may name one bibliography for all its papers.
        path = files.find("_quarto.yml", "") or files.find("../_quarto.yml", "")
        for project in files.read([path], found.unreadable):
            found.bib_files += read(_named_in_yaml(project.text), ".bib", project)
    for file in found.texts:
        text = _COMMENT.sub(lambda comment: only_line_ends(comment[0]), file.text)
        found.citations += _citations(file._replace(text=text), is_typst=is_typst)
        if is_typst:
            found.bib_files += read(map("".join, _TYPST_BIBLIOGRAPHY.findall(text)), ".bib", file)
        elif front_matter := _FRONT_MATTER.match(text):
            found.bib_files += read(_named_in_yaml(front_matter[0]), ".bib", file)
        included = (_TYPST_INCLUDED if is_typst else _QUARTO_INCLUDED).findall(text)
        found.texts += [other for other in read(included, "", file) if other not in found.texts]
    return found


def _named_in_yaml(text: str) -> Iterator[str]:
    values = "\n".join(_SETTING.findall(text))
    return filter(None, map(str.strip, _YAML_PUNCTUATION.split(values)))


def _citations(file: SourceFile, *, is_typst: bool) -> Iterator[Citation]:
    """Yield each @key. Only Markdown's [@key] cannot as well be a figure's label or a person."""
    line, counted = 1, 0
    for match in _KEY.finditer(file.text):
        line, counted = line + file.text.count("\n", counted, match.start()), match.start()
        key = match["braced"] or match["key"] or match["label"] or "*"
        is_other = is_typst or match["link"] or _CROSS_REFERENCE.match(key)
        yield Citation(key, file.path, line, is_certain=bool(match["bracket"]) and not is_other)
