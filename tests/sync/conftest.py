import pytest

from ..support.syncing import sync_report


@pytest.fixture
def sync(mirror, upstream):
    """From the upstream alone. Afterwards its `requests` are those of that run."""

    def run(*arguments, **options):
        upstream.host.requests.clear()
        return sync_report(mirror, "--from", upstream.host.url, *arguments, **options)

    return run
