"""Reading from a host over real HTTP, with the pauses skipped."""

import asyncio
import gzip
import os
import time

import pytest
from pith_mirror import ConfigError
from pith_mirror.config.settings import SyncSettings
from pith_mirror.remote.errors import BadDataError, HostDownError, TransportError
from pith_mirror.remote.transport import Transport

from ..support.clock import SkippingClock
from ..support.hosts import Request, file_host
from ..support.project import free_port


@pytest.fixture
def host(tmp_path):
    with file_host(tmp_path) as host:
        yield host


def read(url, *routes, clock=None, **settings):
    async def run():
        transport = Transport(SyncSettings(**settings), "", clock or SkippingClock())
        async with transport.open(url) as reader:
            return [await reader.read(route) for route in routes]

    return asyncio.run(run())


def test_each_retry_waits_longer(host):
    host.overrides["a"] = lambda request: request.answer(500)
    with pytest.raises(TransportError, match="HTTP 500"):
        read(host.url, "a", clock=(clock := SkippingClock()))
    assert clock.pauses == pytest.approx([0.35, 0.65, 1.25], abs=0.05)


def test_the_rate_spaces_requests(host):
    host.overrides["a"] = b"1"
    read(host.url, "a", "a", "a", clock=(clock := SkippingClock()), rate=0.1)
    assert clock.pauses == pytest.approx([10, 10])


@pytest.mark.parametrize("status", range(520, 525))
def test_cloudflares_own_errors_are_retried(host, status):
    answers = iter((status, 200))
    host.overrides["a"] = lambda request: request.answer(next(answers), b"1")
    assert read(host.url, "a") == [b"1"]


@pytest.mark.parametrize("zone", ["EAST-9", "WEST+8"])
def test_a_retry_after_date_with_no_zone_is_in_utc(host, zone):
    answers = iter((429, 200))
    headers = {"Retry-After": time.asctime(time.gmtime(time.time() + 100))}
    host.overrides["a"] = lambda request: request.answer(next(answers), b"1", headers)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            read(host.url, "a", clock=(clock := SkippingClock()))
    finally:
        time.tzset()
    assert 50 < sum(clock.pauses) <= 100


def test_a_404_starts_the_count_of_failures_again(host):
    host.overrides["bad"] = lambda request: request.answer(400)

    async def errors(routes):
        async with Transport(SyncSettings(), "").open(host.url) as reader:
            for route in routes:
                with pytest.raises((TransportError, HostDownError)) as caught:
                    await reader.read(route)
                yield caught.type

    async def is_given_up(routes):
        return HostDownError in [error async for error in errors(routes)]

    assert not asyncio.run(is_given_up(["bad"] * 11 + ["absent"] + ["bad"] * 11))
    assert asyncio.run(is_given_up(["bad"] * 12))


@pytest.mark.parametrize("name", ["gzip", "X-Gzip"])
def test_gzip_is_read_whole_and_its_members_share_one_limit(host, name):
    def send(body):
        host.overrides["a"] = lambda r: r.answer(200, body, {"Content-Encoding": name})
        return read(host.url, "a")

    assert send(gzip.compress(b"one ") + gzip.compress(b"two") + b"\0\0") == [b"one two"]
    with pytest.raises(BadDataError, match="limit of 16 MiB"):
        send(gzip.compress(b" " * 2**23, 1) * 3)
    with pytest.raises(BadDataError, match="more than 1,000 parts"):
        send(gzip.compress(b"") * 1001)
    with pytest.raises(TransportError, match="cut short"):
        send(gzip.compress(b"one") + gzip.compress(b"two")[:-4])


@pytest.fixture
def proxy(host, monkeypatch):
    """Every request goes to this proxy on loopback, which refuses it."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    for name in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, host.url.replace("//", "//user:secret@"))
    monkeypatch.setattr(Request, "do_CONNECT", lambda request: request.answer(403), raising=False)
    host.on_missing = lambda request: request.answer(407)


@pytest.mark.usefixtures("proxy")
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_refuses_or_is_down_is_named(monkeypatch, scheme):
    name = f"{scheme.upper()}_PROXY"
    for _ in ("refuses", "is down"):
        with pytest.raises(TransportError, match=f"the proxy that {name} names") as caught:
            read(f"{scheme}://mirror.invalid/", "a")
        assert "secret" not in str(caught.value)
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")


@pytest.mark.usefixtures("proxy")
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("NO_PROXY", "localhost,[::1]"),
        ("NO_PROXY", "example.org:port"),
        ("SSL_CERT_FILE", "absent.pem"),
        ("SSL_CERT_FILE", __file__),
        ("ALL_PROXY", "ftp://user:secret@127.0.0.1"),
    ],
)
def test_an_unusable_variable_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ConfigError, match=f"^{name} ") as caught:
        read("https://mirror.invalid/", "a")
    assert "secret" not in str(caught.value)
