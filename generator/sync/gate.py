"""What a download must pass before it is stored, beyond its signatures."""

from ..protocol.canonical import compact
from ..protocol.keys import Keyring
from ..protocol.verdict import Accepted, Bundle, Rejection, RejectionKind
from ..protocol.verify import examine
from ..remote.reader import BadDataError, DisagreementError

KIB = 1024
# Anyone who passes a file on can pad what no signature covers. In a bundle that is only
# `bundle_signature`, of some 400 bytes. A record's authors can be a collaboration's thousands.
BUNDLE_UNSIGNED_BYTES = 8 * KIB
RECORD_UNSIGNED_BYTES = 256 * KIB


def admit(data: bytes, keyring: Keyring) -> Accepted:
    accepted = _verified(data, keyring)
    if isinstance(accepted, Bundle):
        _require_unpadded(accepted.document["bundle_signature"], BUNDLE_UNSIGNED_BYTES)
    else:
        # The title counts too, since its hash ignores spacing.
        _require_unpadded([accepted.text, accepted.document["receipt"]], RECORD_UNSIGNED_BYTES)
        # A record is stored as we rebuild it, and a build will judge those bytes.
        _verified(accepted.published, keyring)
    return accepted


def _verified(data: bytes, keyring: Keyring) -> Accepted:
    result = examine(data, keyring)
    if isinstance(result, Rejection):
        # What is not even JSON may be an upload or a download that stopped half way.
        kind = DisagreementError if result.kind is RejectionKind.NOT_JSON else BadDataError
        raise kind(f"rejected: {result.verdict.reason}")
    return result


def _require_unpadded(unsigned: object, limit: int) -> None:
    if (size := len(compact(unsigned))) > limit:
        raise BadDataError(
            f"its unsigned fields take {size:,} bytes, past the limit of {limit // KIB} KiB"
        )
