import pytest

from ..support.cases import REAL_BUNDLE
from ..support.signer import SIGNER, encoded


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('nmae = "x"', "nmae"),
        ("[sync]\nrate = 0", "rate"),
        ("name = 5", "name"),
        ('name = " "', "name is empty"),
        ("name = unquoted", "line 2"),
        ('name = "a"\nNAME = "b"', "set twice"),
        ('profile = "tiny"', "profile"),
        ('base_url = "example.org"', "base URL"),
        ('base_url = "https://a.example/?q"', "base URL"),
        ('denylist = ["?"]', "denylist"),
        ('trust.revoked = ["abc"]', "fingerprint"),
        ('cache = "."', "cache"),
        ('content = "absent"', "does not exist"),
    ],
)
def test_a_wrong_setting_is_named(mirror, settings, cause):
    mirror.configure(settings)
    assert cause in mirror.build(expect=2)["error"]


@pytest.mark.parametrize(
    "key",
    [
        b"nonsense",
        REAL_BUNDLE,
        b'{"public_key_hex": "abcd"}',
        encoded(SIGNER.key_object | {"fingerprint_sha256_hex": "0" * 32}),
        encoded(SIGNER.key_object | {"public_key_hex": "00" * 32}),
    ],
    ids=["not JSON", "a bundle", "short", "false fingerprint", "two keys"],
)
def test_a_wrong_key_file_is_named(mirror, key):
    mirror.write("key.json", key)
    assert "key.json is not usable" in mirror.run("build", expect=2).stderr


def test_settings_as_windows_saves_them(mirror):
    text = '\ufeff\r\n  Name = "Bibliothèque"\r\nPROFILE = "Lean"\r\n'
    mirror.write("mirror.toml", text)
    mirror.build()
    assert "Bibliothèque" in mirror.text("index.html")
    assert mirror.json("mirror/index.json")["profile"] == "lean"
    mirror.write("mirror.toml", text.encode("utf-16"))
    assert "Save it as UTF-8" in mirror.build(expect=2)["error"]
