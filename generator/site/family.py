"""The base class for a family, which is one kind of file in the site, such as the sitemaps.

A family divides its files into units. A unit is the files that are rendered together, such as those
of one paper. It is rendered from its name alone. A unit that yields no file is removed.
"""

import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from operator import attrgetter
from typing import ClassVar

from ..catalog.schema import Changes
from . import families
from .inputs import SiteInputs

# Each file's path in the site, and its bytes.
Files = Iterator[tuple[str, bytes]]


class Family(ABC):
    """One kind of file in the site. A subclass lists its units, and renders each on request."""

    # A regular expression for the paths that a build recognizes as its own, and the folders that
    # hold them. Any other file of the family is entered in the site's file list.
    pattern: ClassVar[str] = ""
    folders: ClassVar[tuple[str, ...]] = ()
    # True where there is a unit for each record. `touched` must then name each unit that is added
    # or removed. Otherwise a build learns of those from `units`.
    per_record: ClassVar[bool] = False
    # True where one unit takes as long as hundreds of records, and so should be started first.
    is_slow: ClassVar[bool] = False
    # True for the family whose root file is put in place last, as a sign that the site is whole.
    goes_in_last: ClassVar[bool] = False

    def __init__(self, site: SiteInputs) -> None:
        self.site = site

    def __reduce__(self) -> tuple[type["Family"], tuple[SiteInputs]]:
        """Have a worker make the family anew, since what it has cached may not be picklable."""
        return type(self), (self.site,)

    def depends_on(self) -> object:
        """Return all that the files depend on, apart from the catalog.

        If the value differs from that of the last build, every unit is rendered again.
        """
        return self.site.appearance

    @abstractmethod
    def units(self) -> Iterable[str]:
        """Return the name of each unit that the site should have now."""

    def touched(self, changes: Changes) -> Iterable[str]:
        """Return the units whose files may differ after these changes to the catalog."""
        return self.units()

    @abstractmethod
    def render(self, unit: str) -> Files:
        """Yield the path and bytes of each file of a unit. This runs in a worker."""

    def render_root(self, paths: dict[str, list[str]]) -> Files:
        """Yield the root files, such as an index, which refer to the files of the units.

        `paths` has each unit's files. The root files are put in place after those.
        """
        return iter(())

    def notes(self, exists: Callable[[str], bool]) -> list[str]:
        """Return warnings for the operator. `exists` tells whether the built site has a file."""
        return []


@cache
def all_families() -> dict[str, type[Family]]:
    """Import every module in `families/`, and return each one's family by the module's name."""
    for module in pkgutil.iter_modules(families.__path__):
        import_module(f"{families.__name__}.{module.name}")
    found = sorted(Family.__subclasses__(), key=attrgetter("__module__"))
    return {family.__module__.rpartition(".")[2]: family for family in found}


def generated_folders() -> list[str]:
    """Return the folders that hold files which match a family's pattern."""
    return sorted({folder for family in all_families().values() for folder in family.folders})


def is_generated(path: str) -> bool:
    """Return whether a path in the site matches a family's pattern."""
    return _generated_pattern().fullmatch(path) is not None


@cache
def _generated_pattern() -> re.Pattern[str]:
    patterns = filter(None, (family.pattern for family in all_families().values()))
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.VERBOSE)
