"""Reading what earlier releases left in tests/released/."""

import json

from .project import REPOSITORY

RELEASED = REPOSITORY / "tests/released"
RELEASES = "1.0", "1.1", "1.2", "1.3", "1.4"


def released_json(release, name):
    return json.loads((RELEASED / release / name).read_text(encoding="utf-8"))


def write_old_site(project, release, only=""):
    """Lay out the site that a release built from the samples, or the part under `only`."""
    for route, text in released_json(release, "built-site.json").items():
        if route.startswith(only):
            project.write(f"_site/{route}", text)
