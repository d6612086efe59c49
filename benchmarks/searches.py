"""What a reader's browser fetches for a search, counted by the host that serves it."""

import random
import shutil
from pathlib import Path
from statistics import median
from urllib.parse import quote

from playwright.sync_api import sync_playwright

from tests.conftest import QUIET_BROWSER
from tests.support.corpus import paper
from tests.support.hosts import file_host

PAPERS_ASKED_FOR = 10


def queries(records: int) -> dict[str, list[str]]:
    """Return the queries of each kind, all for the same papers, which are picked at random."""
    papers = [paper(number) for number in random.Random(0).sample(range(records), PAPERS_ASKED_FOR)]
    titles = [subject.title.partition(" $")[0].split() for subject in papers]
    return {
        "one word": [max(title, key=len) for title in titles],
        "one word with a slip": [f"q{max(title, key=len)}" for title in titles],
        "an author and a year": [
            f"{subject.authors.split()[1].partition('-')[0]} {subject.submitted_at[:4]}"
            for subject in papers
        ],
        "three words of a title": [" ".join(title[1:4]) for title in titles],
        "two words and four letters": [f"{t[0]} {t[1]} {t[2][:4]}" for t in titles],
        "a whole title": [" ".join(title) for title in titles],
    }


def measure_searches(site: Path, records: int) -> None:
    """Print the bytes and requests that each kind of query takes, from an empty browser cache."""
    if not (chromium := shutil.which("chromium")):
        raise SystemExit("Chromium is missing, and searches are measured in it.")
    with file_host(site) as host, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
        for kind, typed in queries(records).items():
            sizes, requests = [], []
            for query in typed:
                host.requests.clear()
                with browser.new_context() as context:
                    page = context.new_page()
                    page.goto(f"{host.url}search/?q={quote(query)}")
                    page.wait_for_selector("#results li")
                fetched = [site / route for route in host.requests if route.endswith(".json")]
                sizes.append(sum(path.stat().st_size for path in fetched) / 1000)
                requests.append(len(fetched))
            print(
                f"search, {kind}: {median(sizes):.0f} KB in {median(requests):.0f} requests "
                f"(at most {max(sizes):.0f} KB and {max(requests)})",
                flush=True,
            )
