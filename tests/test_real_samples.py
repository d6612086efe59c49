from pathlib import Path

import pith_mirror
import pytest

SAMPLES = Path(__file__).parent.parent / "content" / "bundles"


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("bundle-*.json")), ids=lambda path: path.stem)
def test_real_bundles_verify_and_replay(path):
    verdict = pith_mirror.verify(path.read_bytes())
    assert (verdict.status, verdict.replayed, verdict.warnings) == ("verified", True, ())
    assert verdict.key_fingerprint == "8d4b5ee74e4693bcd1df2446408b0d54"
