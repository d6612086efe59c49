"""A log's keys and checkpoints: c2sp.org/signed-note and c2sp.org/tlog-checkpoint.

Whatever reads text here raises ValueError.
"""

import hashlib
import re
from base64 import b64decode, b64encode
from typing import NamedTuple

from nacl.bindings import crypto_core_ed25519_is_valid_point
from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

CHECKPOINT_BYTES = 64 * 1024
PRIVATE = "PRIVATE+KEY+"

_ED25519 = b"\x01"
_KEY = re.compile(r"([^\s+]+)\+([0-9a-fA-F]{8})\+([A-Za-z0-9+/]{44})")
_NOTE = re.compile(
    r"(?P<text>(?P<origin>.+)\n(?P<size>0|[1-9][0-9]{0,18})\n(?P<root>[A-Za-z0-9+/]{43}=)\n"
    r"(?:.+\n)*)\n(?P<signatures>(?:— [^\s+]+ [A-Za-z0-9+/=]+\n)+)"
)


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes
    # The lines that are signed, and the whole note, with each signature after its key's name.
    text: bytes
    note: bytes
    signatures: list[tuple[str, bytes]]


class VerifierKey(NamedTuple):
    name: str
    public: bytes

    @property
    def key_id(self) -> bytes:
        return hashlib.sha256(f"{self.name}\n".encode() + _ED25519 + self.public).digest()[:4]

    def __str__(self) -> str:
        return _key_text(self, self.public)

    def has_signed(self, checkpoint: Checkpoint) -> bool:
        """Signatures by others, such as witnesses, are passed over."""
        return checkpoint.origin == self.name and any(
            self._holds(checkpoint.text, signature[4:])
            for name, signature in checkpoint.signatures
            if (name, signature[:4]) == (self.name, self.key_id)
        )

    def _holds(self, text: bytes, signature: bytes) -> bool:
        try:
            VerifyKey(self.public).verify(text, signature)
        except CryptoError:
            return False
        return True


class LogKey:
    """A private key. It is no tuple, so that no traceback or log can show its seed."""

    def __init__(self, name: str, seed: bytes) -> None:
        if not name.isprintable() or not re.fullmatch(r"[^\s+]{1,255}", name):
            raise ValueError("a log's name has 1 to 255 characters, and no space or plus sign")
        self._key = SigningKey(seed)
        self.verifier = VerifierKey(name, bytes(self._key.verify_key))

    def private_text(self) -> str:
        """In the form that Go's sumdb/note reads."""
        return PRIVATE + _key_text(self.verifier, bytes(self._key))

    def sign(self, size: int, root: bytes) -> bytes:
        name = self.verifier.name
        text = f"{name}\n{size}\n{b64encode(root).decode()}\n".encode()
        signature = b64encode(self.verifier.key_id + self._key.sign(text).signature)
        return text + f"\n— {name} {signature.decode()}\n".encode()


def parse_verifier_key(typed: str) -> VerifierKey:
    if typed.strip().startswith(PRIVATE):
        raise ValueError("it is a private key. Use the line that `history keygen` printed")
    name, key_id, public = _key_parts(typed.strip(), "NAME+ID+KEY")
    if not crypto_core_ed25519_is_valid_point(public):
        raise ValueError("it is no Ed25519 key")
    _require_id(key := VerifierKey(name, public), key_id)
    return key


def parse_log_key(typed: str) -> LogKey:
    if not typed.strip().startswith(PRIVATE):
        raise ValueError(f"it does not start with {PRIVATE}, as the file of `history keygen` does")
    name, key_id, seed = _key_parts(typed.strip().removeprefix(PRIVATE), f"{PRIVATE}NAME+ID+KEY")
    _require_id((key := LogKey(name, seed)).verifier, key_id)
    return key


def parse_checkpoint(note: bytes) -> Checkpoint:
    """As it is served, byte for byte. The signatures are not checked here."""
    if len(note) > CHECKPOINT_BYTES or not (match := _NOTE.fullmatch(note.decode())):
        raise ValueError("it is not an origin, a size and a root hash, with a signature below")
    lines = (line.split(" ") for line in match["signatures"].splitlines())
    return Checkpoint(
        origin=match["origin"],
        size=int(match["size"]),
        root=b64decode(match["root"]),
        text=match["text"].encode(),
        note=note,
        signatures=[(name, b64decode(signature, validate=True)) for _, name, signature in lines],
    )


def parse_saved_checkpoint(text: str) -> Checkpoint:
    """As git, an editor or a mail may have left it."""
    return parse_checkpoint(
        "".join(f"{line.strip()}\n" for line in text.strip().splitlines()).encode()
    )


def _key_text(key: VerifierKey, raw: bytes) -> str:
    return f"{key.name}+{key.key_id.hex()}+{b64encode(_ED25519 + raw).decode()}"


def _key_parts(text: str, form: str) -> tuple[str, bytes, bytes]:
    if not (match := _KEY.fullmatch(text)) or not b64decode(match[3]).startswith(_ED25519):
        raise ValueError(f"it is not one Ed25519 key in the form {form}")
    return match[1], bytes.fromhex(match[2]), b64decode(match[3])[1:]


def _require_id(key: VerifierKey, stated: bytes) -> None:
    if key.key_id != stated:
        raise ValueError("its id does not follow from its name and key, so one was mistyped")
