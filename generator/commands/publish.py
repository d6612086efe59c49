"""Pushing a built site to a branch: what goes there, what stays, and what is refused."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import PurePosixPath

from ..builder.output import Output
from ..builder.report import Built
from ..builder.strays import is_stray
from ..config.project import Config, require_content
from ..errors import ConfigError, MirrorError, some_of
from ..format import routes
from ..format.log.tiles import CHECKPOINT
from ..history.floor import Floor, read_floor
from ..publish.branch import Branch
from ..publish.listing import Listing, blob_id
from ..publish.scratch import scratch_for
from ..publish.target import DEFAULT_BRANCH, Target
from ..site.family import is_generated
from ..system.cache import make_cache
from ..system.leftovers import is_leftover
from ..system.locks import locked
from ..system.progress import Progress
from .build import taken_down, would_empty

CNAME = "CNAME"

# A host or its settings page may have put these on a branch that is otherwise empty.
_HOST_FILES = {CNAME, routes.NOJEKYLL}


@contextmanager
def open_branch(target: Target, config: Config, progress: Progress) -> Iterator[Branch]:
    """Fetch the target branch into a scratch repository, once any other publish has ended.

    This comes before the build, whose log must extend the checkpoint on the branch.
    """
    require_content(config)
    make_cache(config.cache)
    with locked(config.cache / "publish", progress, create=True):
        progress.stage(f"Fetching {target.branch}")
        with scratch_for(target) as (scratch, head):
            yield Branch(scratch, target.address, target.branch, head, config.cache)


def floor_of(branch: Branch, target: Target) -> tuple[Floor, ...]:
    """Return the branch's checkpoint as a floor for the build, if it has one."""
    return tuple(read_floor(branch.read, branch.files.keys, f"on {target.branch}"))


def publish(
    config: Config,
    built: Built,
    target: Target,
    branch: Branch,
    *,
    replace: bool,
    keep_history: bool,
    progress: Progress,
) -> str | None:
    """Commit the built site to the branch and push it, unless that would destroy something.

    Returns the new commit, or None if the branch already held this site. With `replace`, files on
    the branch that no build wrote are deleted, apart from the host's. Without `keep_history`, or
    if a record is taken down, the branch is left with a single commit.
    """
    site = config.output
    if (site / ".git").exists():
        raise ConfigError(f"{site} is a git checkout. Commit and push it yourself.")
    progress.stage(f"Publishing to {target.branch}")
    output = Output(site, project=target.project.folder, inputs=())
    files = _regular_files(output, branch.hash_name, progress)
    foreign = set(branch.foreign_files())
    others = {path for path in foreign if not _is_litter(path, branch, files)} - _HOST_FILES
    changed = list(files.differing_from(branch.files))
    not_in_site = {path for path in branch.files if path not in files}
    if built.kept_checkpoint is not None and CHECKPOINT in branch.files:
        # The log on the branch stays as it is, so its files are neither written nor deleted.
        changed = [path for path in changed if not path.startswith(routes.LOG)]
        not_in_site -= {path for path in not_in_site - foreign if path.startswith(routes.LOG)}

    has_project_files = others & not_in_site & target.project_files
    if has_project_files or (target.is_checked_out and not branch.is_mirror):
        raise ConfigError(
            f"The branch {target.branch} is the project's own, not a mirror. Choose another branch."
        )
    if others and not replace:
        _refuse_overwriting(
            target.branch, others, is_mirror=branch.is_mirror, new=_built_among(output, changed)
        )
    if would_empty(built, branch.suffixes, branch.read):
        raise MirrorError(
            f"The content holds no record, and {target.branch} does, so nothing was published. "
            "To empty the mirror on purpose, delete that branch or its pith/ folder first."
        )

    kept = set() if replace else others & not_in_site
    deleted = not_in_site - kept - (foreign & _HOST_FILES)
    if kept:
        progress.say(f"Kept on {target.branch}, though not in the site: {some_of(sorted(kept))}.")
    leaving = {name for name in branch.suffixes() if routes.file_of(routes.page(name)) in deleted}
    if keep_history and taken_down(leaving, built, branch.read):
        progress.say(f"A record is taken down, so {target.branch} loses its earlier commits.")
        keep_history = False
    commit = None
    if changed or deleted or (not keep_history and branch.has_earlier_commits):
        commit = branch.commit(
            f"Publish {built.report.records} records\n\n{built.report.root_digest}\n",
            written=((path, output.read(path)) for path in changed),
            deleted=sorted(deleted),
            keep_history=keep_history,
        )
        branch.push(commit)
    # The site is online by now, and a cache that cannot be written only costs the next run time.
    with suppress(OSError, MirrorError):
        branch.save_listing()
    return commit


def _is_litter(path: str, branch: Branch, site: Listing) -> bool:
    """Say whether a file that no build wrote is nobody's, and so goes from the branch."""
    return is_leftover(path) or (branch.is_mirror and is_stray(path, site.__contains__))


def _regular_files(output: Output, hash_name: str, progress: Progress) -> Listing:
    """Return the files to publish.

    Links are left out, since one may lead to something private. Raises MirrorError if that would
    leave out part of the site.
    """
    left_out = []

    def regular_files() -> Iterator[tuple[str, str]]:
        for path in (path for path in output.files() if ".git" not in path.split("/")):
            if stat.S_ISREG(os.lstat(output.root + path).st_mode):
                yield path, blob_id(output.read(path), hash_name)
            else:
                left_out.append(path)

    files = Listing(regular_files())
    if left_out:
        needed = chain(output.generated_files(), output.listed_files() or ())
        if behind_links := {path for path in needed if path not in files and output.has(path)}:
            raise MirrorError(
                f"Nothing was published, since part of the site lies behind a link in "
                f"{output.folder}: {some_of(sorted(behind_links))}. Remove the link, and "
                "publish again."
            )
        progress.say(f"Left out, as links or special files: {some_of(sorted(left_out))}.")
    return files


def _built_among(output: Output, paths: list[str]) -> set[str]:
    """Return those of the paths that a build wrote."""
    listed = set(output.listed_files() or ())
    return {path for path in paths if path in listed or is_generated(path)}


def _refuse_overwriting(branch: str, others: set[str], *, is_mirror: bool, new: set[str]) -> None:
    """Raise ConfigError if the branch seems to be for something else, or has files in the way.

    `others` are the branch's files that no build wrote, and `new` are the built files to be
    written.
    """
    if branch != DEFAULT_BRANCH and not is_mirror:
        raise ConfigError(
            f"The branch {branch} holds files that are not a mirror. "
            "Choose another branch, or pass --replace to delete them."
        )
    needed = new | {folder for path in new for folder in _folders_above(path)}
    if in_the_way := {path for path in others if path in needed or new & _folders_above(path)}:
        raise ConfigError(
            f"The branch {branch} holds files that no build wrote where the site needs its own: "
            f"{some_of(sorted(in_the_way))}. Move them, or pass --replace to delete all but "
            "the site."
        )


def _folders_above(path: str) -> set[str]:
    return set(map(str, PurePosixPath(path).parents))
