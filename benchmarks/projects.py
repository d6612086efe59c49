"""The projects that are measured: one of generated words, and one with real text."""

import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from tests.support.arxiv import snapshot_line
from tests.support.corpus import document, paper, write_corpus
from tests.support.signer import SIGNER, encoded

from .measure import MIRROR, run

SETTINGS = 'content = "bundles"\nbase_url = "https://mirror.example/"\ntrust.keys = ["key.json"]\n'
DISK_BYTES_A_RECORD = 110_000

Texts = list[tuple[str, str]]


def make_project(folder: Path, records: int, *, trees: int, texts: Texts | None = None) -> None:
    """Write a project of signed test records, which Hugo can build too.

    The disk must have room for `trees` copies of the site. `texts` replace the generated titles and
    abstracts.
    """
    needed, free = records * DISK_BYTES_A_RECORD * trees, shutil.disk_usage(folder.parent).free
    if free < needed * 1.3:
        raise SystemExit(f"{records:,} records need {needed / 1e9:.0f} GB free, and some to spare.")
    shutil.copytree(Path(__file__).with_name("hugo"), folder)
    (folder / "mirror.toml").write_text(SETTINGS)
    (folder / "key.json").write_text(json.dumps(SIGNER.key_object))
    parts = [range(start, min(start + 500, records)) for start in range(0, records, 500)]
    write = partial(_write_with_texts, texts) if texts else write_corpus
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(write, folder / "bundles"), parts))


def sign_history(project: Path) -> str:
    """Give the project a key for its log, and return the public key."""
    keygen = [MIRROR, "history", "keygen", "log.key", "--origin", "mirror.example/mirror/log"]
    key = run(keygen, project).output.strip()
    with (project / "mirror.toml").open("a") as settings:
        settings.write('history.key = "log.key"\n')
    return key


def read_texts(path: Path) -> Texts:
    """Read pairs of a title and an abstract from a JSON Lines file."""
    with path.open(encoding="utf-8") as lines:
        return [(item["title"], item["abstract"]) for item in map(json.loads, lines)]


def _write_with_texts(texts: Texts, folder: Path, numbers: range) -> None:
    """Write the bundles with these numbers, using real texts, and arXiv's metadata for them."""
    (folder / "arxiv").mkdir(parents=True, exist_ok=True)
    with (folder / "arxiv" / f"{numbers[0]}.jsonl").open("w") as metadata:
        for number in numbers:
            # The number keeps a cache from knowing a text that comes round again.
            title, abstract = (f"{number} {text}" for text in texts[number % len(texts)])
            subject = replace(paper(number), title=title, abstract=abstract)
            (folder / f"{number}.json").write_bytes(encoded(document(number, subject=subject)))
            metadata.write(snapshot_line(subject))
