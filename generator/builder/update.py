"""From changes to files: which units are due, and rendering them on all cores."""

import logging
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain

from ..catalog.schema import Changes
from ..limits import MIB
from ..site.family import Family, Files, all_families, is_generated
from ..site.inputs import SiteInputs
from ..system.cache import checksum
from ..system.progress import Progress
from ..system.workers import batched, in_parallel
from .commit import commit, delete
from .manifest import LastBuild, Manifest, Unit
from .output import Output
from .staging import Staged, Staging, staging_folder
from .strays import own_files, record_folders, strays_in

# The name of the unit that holds a family's root files.
ROOT = "\troot"
RECORDS_PER_BATCH = 64
BYTES_AHEAD = 8 * MIB
UNITS_PER_CHECK = 1000

_INPUTS_CHANGED = "its settings, templates or code changed"
_CONTENT_CHANGED = "content that it shows changed"
_log = logging.getLogger(__name__)


def damaged_units(manifest: Manifest, output: Output, *, by_content: bool, jobs: int) -> list[Unit]:
    """Return the units with a file that was edited or deleted since a build wrote it."""
    batches = ([batch] for batch in manifest.stamps(UNITS_PER_CHECK))
    checked = in_parallel(partial(output.damaged, by_content=by_content), batches, jobs)
    return [manifest.unit_in(row) for [rows] in checked for row in rows]


def update_site(
    site: SiteInputs,
    manifest: Manifest,
    output: Output,
    damaged: list[Unit],
    *,
    jobs: int,
    progress: Progress,
) -> tuple[int, int]:
    """Bring the output folder up to date: plan, render and commit.

    Returns how many files were written, and how many removed.
    """
    last, revision = manifest.last_build(), site.catalog.revision
    # Otherwise a kill, another cache or a person may have left files that the manifest lacks.
    knows_folder = last.folder_stamp == output.folder_stamp() and not damaged
    if knows_folder and (last.inputs, last.revision) == (site.checksum, revision):
        return 0, 0
    with staging_folder(output):
        update = Update(site, manifest, output)
        update.plan(site.catalog.changes_since(last.revision), last.family_inputs, damaged)
        if not knows_folder:
            manifest.make_unclaimed_stale(output.generated_files())
        trees = update.render(jobs, progress)
        # Looking for strays costs a look at each record, which a build that only adds is spared.
        only_adds = (
            knows_folder
            and last.inputs == site.checksum
            and not any(map(own_files, manifest.stale()))
        )
        may_have_strays = not only_adds and any(record_folders(output))
        progress.stage("Moving files into place")
        done = commit(output, trees, listed=update.listed_files(), stale=update.stale_files)
        removed = done.removed + delete(output, strays_in(output) if may_have_strays else ())
    manifest.record([done.file_list.written])
    manifest.finish(
        LastBuild(
            folder_stamp=output.folder_stamp(),
            revision=revision,
            inputs=site.checksum,
            family_inputs=update.family_inputs,
            notes=update.notes() + done.notes,
        )
    )
    return update.files_changed + done.file_list.changed, removed


class Update:
    """One build's work on the site: planning which units are due, and rendering them."""

    def __init__(self, site: SiteInputs, manifest: Manifest, output: Output) -> None:
        self._manifest = manifest
        self._output = output
        self._families = {name: family(site) for name, family in all_families().items()}
        self.family_inputs = {
            name: checksum((site.code, family.depends_on()))
            for name, family in self._families.items()
        }
        self.files_changed = 0

    def plan(self, changes: Changes | None, before: dict[str, bytes], damaged: list[Unit]) -> None:
        """Mark the units that are due. `before` holds the families' inputs at the last build."""
        for name in {*before, *self._families}:
            family = self._families.get(name)
            if family and changes is not None and before.get(name) == self.family_inputs[name]:
                edited = {unit.name for unit in damaged if unit.family == name}
                self._plan_some(name, family, edited, set(family.touched(changes)))
            else:
                why = (
                    "what changed is not known, or is too much"
                    if changes is None
                    else _INPUTS_CHANGED
                )
                _log.debug("Rebuilding all of %s: %s", name, why)
                self._manifest.drop(name, list(self._manifest.names(name)))
                self._manifest.make_due(name, family.units() if family else ())

    def render(self, jobs: int, progress: Progress) -> list[Staging]:
        """Render the due units, and stage the files that differ.

        Returns the staged trees, in the order in which they must be moved into the site.
        """
        manifest = self._manifest
        trees = [Staging(self._output, "units", compare=any(self._output.files()))]
        # Large units go first and singly, so that no core is left with a long one at the end.
        in_order = sorted(self._families.items(), key=_slowest_first)
        tasks = (
            [units]
            for name, family in in_order
            for units in batched(manifest.due(name), RECORDS_PER_BATCH if family.per_record else 1)
        )
        progress.stage("Rendering", manifest.count_due())
        for [batch] in in_parallel(partial(_render_units, self._families, trees[0]), tasks, jobs):
            self._record(batch)
            progress.advance(len(batch))
        for name, family in sorted(self._site_wide_families(), key=lambda f: f[1].goes_in_last):
            paths = {written.unit.name: written.paths for written in manifest.written(name)}
            tree = Staging(self._output, f"root of {name}")
            trees.append(tree)
            self._record([tree.stage(Unit(name, ROOT), family.render_root(paths))])
        return trees

    def listed_files(self) -> list[str]:
        """Return the site's files that no pattern matches, which its file list must name."""
        units = (
            written
            for name, _ in self._site_wide_families()
            for written in self._manifest.written(name)
        )
        return [path for written in units for path in written.paths if not is_generated(path)]

    def stale_files(self) -> Iterator[str]:
        """Yield the stale empty folders, and the stale files that a pattern matches.

        The manifest may describe another folder, so only the site's file list can have any other
        file deleted.
        """
        return (path for path in self._manifest.stale() if path[-1] == "/" or is_generated(path))

    def notes(self) -> list[str]:
        """Return what the families have to tell the operator."""
        return [note for f in self._families.values() for note in f.notes(self._output.has)]

    def _plan_some(self, name: str, family: Family, edited: set[str], touched: set[str]) -> None:
        """Mark a family's edited, touched and new units as due, and drop those that are gone."""
        due, gone = edited | touched, set[str]()
        if not family.per_record:
            current, built = set(family.units()), set(self._manifest.names(name))
            due, gone = (due & current) | (current - built), built - current
        for unit in sorted(due):
            why = "a file of it was edited or deleted" if unit in edited else _CONTENT_CHANGED
            _log.debug("Rebuilding %s %r: %s", name, unit, why)
        self._manifest.drop(name, due | gone)
        self._manifest.make_due(name, sorted(due - gone))

    def _record(self, batch: list[Staged]) -> None:
        self._manifest.record(staged.written for staged in batch)
        self.files_changed += sum(staged.changed for staged in batch)

    def _site_wide_families(self) -> list[tuple[str, Family]]:
        """Return the families that do not have a unit for each record, with their names."""
        return [(name, family) for name, family in self._families.items() if not family.per_record]


def _render_units(families: dict[str, Family], tree: Staging, units: list[Unit]) -> list[Staged]:
    """Render a batch of units into a staging tree. Workers run this."""
    renderings = [families[unit.family].render(unit.name) for unit in units]
    return list(map(tree.stage, units, _interleaved(renderings)))


def _slowest_first(named: tuple[str, Family]) -> tuple[bool, bool]:
    """Sort slow families first, and those with a small unit for each record last."""
    _, family = named
    return not family.is_slow, family.per_record


def _interleaved(renderings: list[Files]) -> Iterator[Files]:
    """Render ahead, taking a file from each unit in turn, and return each unit's files.

    The processor's caches then hold the code of one step at a time, which saves a third of the time
    of a record. Past BYTES_AHEAD, the remaining files are rendered as they are written.
    """
    made: list[list[tuple[str, bytes]]] = [[] for _ in renderings]
    turns, size = deque(zip(renderings, made, strict=True)), 0
    while turns and size < BYTES_AHEAD:
        rendering, files = turns.popleft()
        if file := next(rendering, None):
            files.append(file)
            size += len(file[1])
            turns.append((rendering, files))
    return map(chain, made, renderings)
