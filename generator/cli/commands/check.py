"""`pith-mirror check`: say what Pith has flagged among the papers of a list."""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...commands.check import CheckEntry, CheckFinding, OtherVersion, check_papers, is_manuscript
from ...commands.submissions import CheckSubmission
from ...format import routes
from ...format.wording import correction_line, finding_line
from ..arguments import add_shared, config_of, repeatable
from ..failures import print_failures
from ..terminal import Terminal

NAMED_KEYS = 10

_ROW = "{:<16}  {:>7}  {:>7}  {:>7}  {}"
_GROUPS = {
    "flagged": "flagged or corrected",
    "other-version": "flagged or corrected only in another version",
    "clean": "clean",
    "withdrawn": "with no standing finding, since Pith withdrew what it had found",
    "not-checked": "with no signed result",
    "receipt-only": "with only a receipt, which says nothing of findings",
    "absent": "absent from every source",
    "no-identifier": "without an identifier",
    "failed": "failed",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "items",
        metavar="ITEM",
        nargs="+",
        help="a manuscript such as main.tex, a folder of submissions, a reading list such as "
        "refs.bib, - for standard input, or an arXiv id, DOI, Pith Number or URL",
    )
    parser.add_argument(
        "--from", dest="sources", **repeatable("SOURCE", "a URL or folder to ask in place of Pith")
    )
    parser.add_argument(
        "--arxiv",
        metavar="URL_OR_FILE",
        help="arXiv's OAI-PMH service, or its snapshot, which also knows journals' DOIs",
    )
    parser.add_argument(
        "--fail-on",
        type=str.lower,
        choices=("critical", "any", "never"),
        default="critical",
        help="exit 1 on a critical finding (the default), on any finding or correction, or on none",
    )
    parser.add_argument(
        "--ignore", **repeatable("KEY", "accept this entry, or FILE:KEY, if flagged or missing")
    )
    add_shared(parser, "--trust-key", "--json")


def run(arguments: Namespace, terminal: Terminal) -> bool:
    entries, failures, notes, submissions = check_papers(
        arguments.items,
        config_of(arguments),
        sources=arguments.sources,
        arxiv=arguments.arxiv,
        ignore=arguments.ignore,
        clock=arguments.clock,
        progress=terminal,
    )
    for line in _report_lines(entries):
        terminal.show(line)
    for note in notes:
        terminal.say(f"Note: {note}")
    print_failures(terminal, failures)
    if os.environ.get("GITHUB_ACTIONS") == "true" or os.environ.get("GITHUB_STEP_SUMMARY"):
        _annotate(entries, arguments.fail_on, terminal)
    error = None
    if not failures and _cite_nothing_on_arxiv(entries):
        terminal.show(
            "Every entry was read and none has an arXiv id, so there is nothing to check."
        )
    elif error := _why_nothing_was_checked(entries):
        terminal.say(error)
    for line in _table_lines(submissions, entries) if submissions else ():
        terminal.show(line)
    ok = not (failures or error or any(_is_refused(e, arguments.fail_on) for e in entries))
    report = {
        "entries": list(map(_as_json, entries)),
        "failures": failures,
        "submissions": [submission._asdict() for submission in submissions],
    }
    terminal.document(ok, report, error)
    return ok


def _cite_nothing_on_arxiv(entries: list[CheckEntry]) -> bool:
    """Tell whether all are manuscripts' entries with no paper. In an export, that is suspect."""
    read = [entry for entry in entries if entry.status != "failed"]
    return bool(read) and all(
        e.status == "no-identifier" and is_manuscript(e.listed_in) for e in read
    )


def _why_nothing_was_checked(entries: list[CheckEntry]) -> str | None:
    if any(entry.record or entry.findings for entry in entries):
        return None
    if any(entry.other_versions for entry in entries):
        return "None of the papers was found in the version that is cited."
    return "None of the papers was found, so nothing was checked."


def _is_refused(entry: CheckEntry, fail_on: str) -> bool:
    """Tell whether an entry fails the run. Of other versions, `any` counts the later ones."""
    if entry.ignored or fail_on == "never":
        return False
    if fail_on == "critical":
        return _is_critical(entry)
    later = [other for other in entry.other_versions if other.version > (entry.cited_version or 0)]
    return bool(entry.findings or entry.corrections or later)


def _is_critical(entry: CheckEntry) -> bool:
    return any(finding.severity == "critical" for finding in entry.findings)


def _needing_a_look(entries: list[CheckEntry]) -> list[CheckEntry]:
    """Return the entries that get lines of their own, the gravest first."""
    return sorted(
        (
            entry
            for entry in entries
            if _is_flagged(entry)
            or entry.other_versions
            or entry.unsigned_findings
            or entry.title_differs
        ),
        key=lambda entry: (entry.ignored, not _is_critical(entry), not _is_flagged(entry)),
    )


def _is_flagged(entry: CheckEntry) -> bool:
    return bool(entry.findings or entry.corrections)


def _is_known(entry: CheckEntry) -> bool:
    return bool(entry.record or entry.findings or entry.withdrawn or entry.other_versions)


def _report_lines(entries: list[CheckEntry]) -> Iterator[str]:
    """Yield a report on each file that was named, and a summary of all if there are several."""
    by_file: dict[str | None, list[CheckEntry]] = {}
    for entry in entries:
        by_file.setdefault(entry.listed_in, []).append(entry)
    are_several = len(by_file) > 1
    for file, its_entries in by_file.items():
        if are_several:
            yield f"== {file or 'On the command line'}"
        for entry in _needing_a_look(its_entries):
            yield from _entry_lines(entry)
            if entry.file:
                yield f"  {entry.file}" + (f":{entry.line}" if entry.line else "")
            yield ""
        yield from _count_lines(its_entries, with_keys=True)
        if are_several:
            yield ""
    if are_several:
        yield "== In all"
        yield from _count_lines(entries, with_keys=False)
    yield from _closing_lines(entries)


def _table_lines(
    submissions: Iterable[CheckSubmission], entries: list[CheckEntry]
) -> Iterator[str]:
    """Yield a row for each submission, with those first that need an editor's eye."""
    rows = []
    for folder, manuscript, failed in submissions:
        own = [entry for entry in entries if manuscript and entry.listed_in == manuscript]
        flagged = [entry for entry in own if _is_flagged(entry) and not entry.ignored]
        states = {
            "critical": any(map(_is_critical, flagged)),
            "flagged": flagged and not any(map(_is_critical, flagged)),
            "failed": failed,
            "no manuscript": not manuscript,
        }
        result = ", ".join(state for state, holds in states.items() if holds) or "nothing flagged"
        counts = (len(flagged), sum(map(_is_known, own)), len(own)) if manuscript else ("",) * 3
        order = [not holds for holds in states.values()]
        rows.append((order, _ROW.format(result, *counts, manuscript or folder)))
    yield from ("", _ROW.format("Result", "Flagged", "At Pith", "Entries", "Submission"))
    yield from (row for _, row in sorted(rows, key=lambda row: row[0]))


def _annotate(entries: list[CheckEntry], fail_on: str, terminal: Terminal) -> None:
    """Have GitHub mark the line of each entry that needs a look. It shows only the first few."""
    # GitHub finds a file by its path in the repository, whichever folder the step runs in.
    repository = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    annotated = set()
    for entry in _needing_a_look(entries):
        if entry.ignored or (place := (entry.file, entry.line, entry.key)) in annotated:
            continue
        annotated.add(place)
        where: dict[str, object] = {}
        if entry.file and entry.file != "-":
            path = Path(entry.file).resolve()
            near = path.relative_to(repository) if path.is_relative_to(repository) else entry.file
            where = {"file": Path(near).as_posix(), "line": entry.line or 1}
        level = "error" if _is_refused(entry, fail_on) else "warning"
        terminal.annotate(level, _entry_lines(entry), **where, title="Pith")


def _entry_lines(entry: CheckEntry) -> Iterator[str]:
    """Yield an entry's key and signed title, what Pith says of it, and a link."""
    row = entry.record
    which = f"the record of v{entry.cited_version}" if entry.cited_version else "its record"
    title = row.title if row else f"no source has {which}, but Pith has examined the paper"
    yield f"{entry.key}{' (ignored)' if entry.ignored else ''}: {title}"
    if entry.title_differs:
        yield f"  The entry has another title, so check its id: {entry.cited_title}"
    yield from _statement_lines(entry)
    for finding in entry.unsigned_findings:
        yield _finding_line("Unsigned, and so not counted", finding)
    for other in entry.other_versions:
        # A finding that names no version is in each of them, and is shown once.
        own = tuple(finding for finding in other.findings if finding not in entry.findings)
        lines = list(_statement_lines(other._replace(findings=own)))
        yield f"  In version {other.version}:" + ("" if lines else " the same.")
        yield from (f"  {line}" for line in lines)
    if row:
        yield f"  arXiv:{row.arxiv_id}v{row.version}  {routes.at_pith(row.id)}"


def _statement_lines(about: CheckEntry | OtherVersion) -> Iterator[str]:
    for finding in about.findings:
        yield _finding_line("Finding", finding)
    for payload in about.corrections:
        yield f"  {correction_line(payload)}"


def _finding_line(label: str, finding: CheckFinding) -> str:
    kind = ", ".join(filter(None, (finding.severity, finding.detector)))
    _, _, note, version, ref_index, excerpt = finding
    label += f" ({kind})" if kind else ""
    return f"  {finding_line(label, version, ref_index, note, excerpt or '')}"


def _count_lines(entries: list[CheckEntry], *, with_keys: bool) -> Iterator[str]:
    """Yield how many entries Pith has any word on, and then a line for each kind of entry."""
    known = sum(map(_is_known, entries))
    noun = "entry" if len(entries) == 1 else "entries"
    yield f"Pith has a record or a finding for {known:,} of {len(entries):,} {noun}:"
    for group, label in _GROUPS.items():
        if keys := [entry.key for entry in entries if _group_of(entry) == group]:
            named = ", ".join(keys[:NAMED_KEYS]) + (", ..." if keys[NAMED_KEYS:] else "")
            is_named = with_keys and group != "clean"
            yield f"{len(keys):>6,} {label}" + (f": {named}" if is_named else "")


def _closing_lines(entries: list[CheckEntry]) -> Iterator[str]:
    if differing := sum(entry.title_differs for entry in entries):
        yield f"Entries whose id names a paper with quite another title: {differing:,}."
    detectors = Counter(name for entry in entries for name in entry.detectors)
    if runs := ", ".join(
        f"{name} on {count:,}" for name, count in detectors.most_common(NAMED_KEYS)
    ):
        yield f"Detectors that the source says have run (unsigned): {runs}."
    if reviewed := sum(bool(entry.record and entry.record.reviewed) for entry in entries):
        yield f"Pith has also reviewed {reviewed:,} of them."


def _group_of(entry: CheckEntry) -> str:
    if _is_flagged(entry):
        return "flagged"
    if entry.status == "failed":
        return "failed"
    if entry.other_versions:
        return "other-version"
    if entry.withdrawn:
        return "withdrawn"
    has_receipt = entry.record and entry.record.verdict == "receipt-only"
    return "receipt-only" if has_receipt else entry.status


def _as_json(entry: CheckEntry) -> dict[str, object]:
    return entry._asdict() | {
        "record": entry.record and entry.record._asdict(),
        "findings": [finding._asdict() for finding in entry.findings],
        "unsigned_findings": [finding._asdict() for finding in entry.unsigned_findings],
        "other_versions": [
            other._asdict() | {"findings": [finding._asdict() for finding in other.findings]}
            for other in entry.other_versions
        ],
    }
