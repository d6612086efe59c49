"""Printing alerts for a person who reads cron's mail, and looking up titles for other lines."""

import os
from collections.abc import Iterable
from functools import partial
from itertools import islice

from ..catalog.queries import Catalog
from ..catalog.scan import open_catalog
from ..config.project import Config
from ..format import routes
from ..history.alerts import Alert, PrintAlerts
from ..lists.collections import read_watched
from ..protocol.identifiers import Selection
from ..site.views.common import title_of
from ..system.program import command
from .terminal import MAX_LINES_PER_KIND, Terminal, escape_controls

TITLE_CHARACTERS = 300
# GitHub drops a step's later warnings without a word.
ANNOTATIONS_PER_STEP = 10


def alert_printer(config: Config, terminal: Terminal) -> PrintAlerts:
    """Return the function with which `sync` and `seal` print their alerts."""
    return partial(_print_alerts, config, terminal)


def titles_of(config: Config, terminal: Terminal, suffixes: Iterable[str]) -> dict[str, str]:
    """Return the titles of as many records as get a line, each ready to end one, by suffix."""
    if terminal.as_json or not (shown := list(islice(suffixes, MAX_LINES_PER_KIND))):
        return {}
    with open_catalog(config, terminal, lock="shared") as catalog:
        return {suffix: f"  {title}" for suffix in shown if (title := _title(catalog, suffix))}


def _print_alerts(
    config: Config, terminal: Terminal, catalog: Catalog, alerts: list[Alert]
) -> None:
    """Print alerts to standard error: critical findings first, then watched papers and bad news."""
    watched = Selection(tuple(read_watched(config).identifiers if len(alerts) > 1 else ()))

    def importance(alert: Alert) -> tuple[bool, bool, bool]:
        entry = alert.entry
        is_watched = not entry or bool(entry.named_by(watched))
        return alert.is_critical, is_watched, not (entry and entry.is_good_news)

    # The log keeps the others, but an alert that has no entry must be printed now.
    in_order = sorted(alerts, key=importance, reverse=True)
    shown = in_order[:MAX_LINES_PER_KIND] + [
        a for a in in_order[MAX_LINES_PER_KIND:] if not a.entry
    ]
    messages = [_lines(config, catalog, alert) for alert in shown]
    if more := len(alerts) - len(shown):
        since = "history", "--since", min(alert.entry.at for alert in alerts if alert.entry)
        words = since if config.settings.history.enabled else ("list", "--findings")
        messages.append([f"... and {more:,} more alerts, which {command(*words)} lists."])
    for lines in messages:
        for line in lines:
            terminal.say(line)
    tell_github(terminal, messages)


def _lines(config: Config, catalog: Catalog, alert: Alert) -> list[str]:
    """Return an alert's headline, with its paper's title, Pith's words and the page's address."""
    details = alert.texts
    if alert.entry and (title := _title(catalog, alert.entry.id)):
        page = f"{config.base_url or '/'}{routes.page(alert.entry.id)}"
        details = [f"Title: {title}", *details, page]
    return [alert.headline, *(f"  {line}" for line in details)]


def _title(catalog: Catalog, suffix: str) -> str:
    return title_of(record).text[:TITLE_CHARACTERS] if (record := catalog.published(suffix)) else ""


def tell_github(terminal: Terminal, messages: list[list[str]]) -> None:
    """Add alerts to the summary and the annotations of GitHub Actions, which sends no mail."""
    if not (messages and (summary := os.environ.get("GITHUB_STEP_SUMMARY"))):
        return
    messages = [list(map(escape_controls, lines)) for lines in messages]
    with open(summary, "a", encoding="utf-8", errors="backslashreplace") as file:
        # Markdown takes indented lines as they are.
        file.writelines("".join(f"\n    {line}" for line in lines) + "\n" for lines in messages)
    if len(messages) > ANNOTATIONS_PER_STEP:
        messages = [*messages[: ANNOTATIONS_PER_STEP - 1], ["The run's summary has more alerts."]]
    for lines in messages:
        terminal.annotate("warning", lines)
