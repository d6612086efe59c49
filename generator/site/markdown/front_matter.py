"""Reading a page's front matter, which sets its title and its place, or marks it as a draft."""

import math
import re
import tomllib
from typing import Any

import msgspec

# A page may also begin with a rule, so the block must begin with a setting's name. Comments may
# stand above it.
_BLOCK = re.compile(
    r"""(?>\s*<!--(?s:.*?)-->)*\s*(?P<fence>---|\+\+\+)[ \t]*\n
    (?P<settings>(?:[ \t]*(?:\#.*)?\n)*[ \t]*[\w-]+[ \t]*[:=].*\n(?:.*\n)*?)
    [ \t]*(?:(?P=fence)|\.\.\.)[ \t]*(?:\n|\Z)""",
    re.VERBOSE,
)
_BOOLEAN_WORDS = {"yes": True, "on": True, "no": False, "off": False}
_DRAFT_SETTING = re.compile(r"\b(draft|published)\W*[:=]", re.IGNORECASE)


class PageSettings(msgspec.Struct, frozen=True):
    """What front matter can set. `nav` lists the page in the navigation, sorted by `order`."""

    title: str = ""
    order: float = math.inf
    nav: bool = True
    draft: bool = False
    published: bool = True


def is_draft(text: str) -> bool:
    """Say whether a page's front matter keeps it off the site.

    Raise ValueError, with advice, if it may be meant to and cannot be read.
    """
    block = _BLOCK.match(text)
    if not block or not _DRAFT_SETTING.search(block["settings"]):
        return False
    settings, _ = _read_settings(block)
    return settings.draft or not settings.published


def split_front_matter(text: str) -> tuple[PageSettings, str, list[str]]:
    """Return a page's settings, the rest of its text, and any problems with the settings.

    The settings are YAML or TOML. No problem is raised as an error, since a faulty page must not
    block the build that takes a record down.
    """
    if not (block := _BLOCK.match(text)):
        return PageSettings(), text, []
    try:
        settings, unknown = _read_settings(block)
    except ValueError as error:
        return PageSettings(), text, [f"its front matter is shown as text: {error}."]
    known = ", ".join(settings.__struct_fields__)
    problems = [f"its front matter can set {known}, but not {unknown}."] if unknown else []
    return settings, text[block.end() :], problems


def _read_settings(block: re.Match[str]) -> tuple[PageSettings, str]:
    """Return a block's settings, and the names in it that are none. Or raise ValueError."""
    parse = _parse_yaml if block["fence"] == "---" else tomllib.loads
    try:
        typed = parse(block["settings"])
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    values = {name.lower(): value for name, value in typed.items() if value != ""}
    for name in {"nav", "draft", "published"} & values.keys():
        values[name] = _BOOLEAN_WORDS.get(str(values[name]).lower(), values[name])
    settings = msgspec.convert(values, PageSettings, strict=False)
    return settings, ", ".join(name for name in values if name not in settings.__struct_fields__)


def _parse_yaml(text: str) -> dict[str, Any]:
    """Parse YAML settings. Raise ValueError, with advice, unless they are a mapping."""
    # Slow to import, and few pages need it.
    import yaml  # type: ignore[import-untyped, unused-ignore]

    try:
        # This loader keeps every value as text, so that "No" and "2024" can be titles.
        values = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = text.split("\n")[mark.line].strip() if mark else ""
        raise ValueError(
            f"{f'the line {line!r}' if line else 'it'} is not YAML. "
            "Put a value that holds a colon or a quote in quotes"
        ) from None
    if not isinstance(values, dict):
        raise ValueError("write each setting as `name: value`, with a space after the colon")
    return values
