"""Reading from one host over HTTP, with pacing, retries and limits on size and time."""

import asyncio
import ipaddress
import logging
import time
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC
from email.utils import parsedate_to_datetime

import httpx
import tenacity

from .. import limits
from ..config.settings import SyncSettings
from ..errors import ConfigError
from ..system.clock import Clock
from ..version import VERSION
from . import environment
from .errors import (
    BadDataError,
    HostDownError,
    MissingError,
    NotFoundError,
    RefusedError,
    TransportError,
    too_large,
)

ATTEMPTS = 4
FIRST_BACKOFF_SECONDS = 0.3
DEFAULT_RATE = 5
FAILURES_OF_A_DEAD_HOST = 12
GZIP_MEMBERS = 1000

# Cloudflare answers 520 to 524 while it cannot reach the host behind it.
_TEMPORARY_STATUSES = (408, 425, 429, 500, 502, 503, 504, *range(520, 525))

# Pith's resolver may redirect to a record's page, which gives JSON only to those who ask for this.
_ACCEPT_RECORD = {"Accept": "application/ld+json"}
_TURNED_AWAY = (
    "the host turns scripts away (HTTP 202 with a web page), so it was asked nothing more. "
    "Use another mirror as the source, or ask Pith for access if the host is Pith's"
)

_log = logging.getLogger(__name__)


class _TemporaryError(TransportError):
    """A failure that is worth another try."""


@asynccontextmanager
async def open_host(
    base_url: str,
    settings: SyncSettings,
    contact: str,
    *,
    clock: Clock | None = None,
    on_request: Callable[[], None] | None = None,
    least_interval: float = 0,
) -> AsyncIterator["Host"]:
    """Open a connection pool to the host at `base_url`.

    `on_request` is called before each request, retry and redirect. `least_interval` is the fewest
    seconds between two requests, for a service that sets its own pace.
    """
    try:
        base = httpx.URL(base_url)
        is_loopback = _is_loopback(base.host)
    except (httpx.InvalidURL, ValueError) as error:
        raise ConfigError(f"{base_url} is not usable: {error}") from None
    about = "; ".join(filter(None, ("an independent mirror of Pith", " ".join(contact.split()))))
    agent = f"pith-mirror/{VERSION} ({about})".encode("ascii", "replace")
    trusted = environment.certificates(from_environment=base.scheme == "https" or not is_loopback)
    try:
        client = httpx.AsyncClient(
            headers=[(b"User-Agent", agent), (b"Accept-Encoding", b"gzip")],
            timeout=settings.timeout / 3,
            verify=trusted,
            trust_env=not is_loopback,
        )
    except (httpx.InvalidURL, ValueError, ImportError):
        raise environment.unusable_proxy() from None
    is_paced = settings.rate is not None or not is_loopback
    async with client:
        yield Host(
            client,
            base,
            deadline=settings.timeout,
            interval=max(least_interval, 1 / (settings.rate or DEFAULT_RATE)) if is_paced else 0,
            proxy_variable="" if is_loopback else environment.proxy_variable(base),
            clock=clock or Clock(),
            on_request=on_request,
        )


class Host:
    """A `Reader` of the routes below one web address."""

    def __init__(
        self,
        client: httpx.AsyncClient,
        base: httpx.URL,
        *,
        deadline: float,
        interval: float,
        proxy_variable: str,
        clock: Clock,
        on_request: Callable[[], None] | None,
    ) -> None:
        self._client = client
        self._base = base
        self._deadline = deadline
        self._interval = interval
        self._by_proxy = proxy_variable and f", through the proxy that {proxy_variable} names"
        self._clock = clock
        self._on_request = on_request
        self._next_request = 0.0
        self._failures_in_a_row = 0
        self._turns_scripts_away = False

    async def read(self, route: str, limit: int = limits.FILE_BYTES) -> bytes:
        """Return the body at a route, trying again after temporary failures."""
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_TemporaryError),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=tenacity.wait_exponential(FIRST_BACKOFF_SECONDS) + tenacity.wait_random(0, 0.1),
            sleep=self._clock.sleep,
            reraise=True,
        )
        url, is_resolver = httpx.URL(f"{self._base}{route}"), route.endswith("&json=true")
        headers = _ACCEPT_RECORD if is_resolver else {}
        try:
            data: bytes = await retrying(self._follow, url, headers, limit)
        except (MissingError, BadDataError):
            self._failures_in_a_row = 0
            raise
        except TransportError as error:
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= FAILURES_OF_A_DEAD_HOST:
                raise HostDownError(f"the host keeps failing: {error}") from None
            raise
        self._failures_in_a_row = 0
        is_json = is_resolver or route.endswith(".json")
        if is_json and data[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise RefusedError("the host answered with a web page instead of this file")
        return data

    async def _follow(self, url: httpx.URL, headers: dict[str, str], limit: int) -> bytes:
        """Make one attempt, following redirects on the same host."""
        for _ in range(limits.REDIRECTS + 1):
            if self._on_request:
                self._on_request()
            await self._wait_for_turn()
            if self._turns_scripts_away:
                raise HostDownError(_TURNED_AWAY)
            _log.debug("GET %s", url)
            try:
                # httpx's own timeout is for silence. A trickle never meets it.
                async with (
                    asyncio.timeout(self._deadline),
                    self._client.stream("GET", url, headers=headers) as reply,
                ):
                    _log.debug("%d from %s", reply.status_code, url)
                    if reply.next_request is None:
                        self._require_success(reply)
                        return await _body(reply, limit)
                    url = reply.next_request.url
            except TimeoutError:
                raise TransportError(f"no whole answer within {self._deadline:g} s") from None
            except httpx.TimeoutException:
                raise _TemporaryError(f"timed out{self._by_proxy}") from None
            except httpx.ProxyError as error:
                raise _TemporaryError(f"the proxy refused: {error}{self._by_proxy}") from None
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                raise _TemporaryError(self._explain(error)) from None
            if not _same_site(self._base, url):
                raise TransportError(
                    f"redirected to another host, {url}. If you trust it, use that address"
                )
        raise TransportError(f"more than {limits.REDIRECTS} redirects, perhaps a loop")

    def _explain(self, error: Exception) -> str:
        """Describe a connection's failure, naming any proxy or certificates that it involved."""
        cause = str(error) or type(error).__name__
        if "CERTIFICATE_VERIFY_FAILED" in cause and (name := environment.certificate_variable()):
            cause += f", by the certificates that {name} names"
        return cause + self._by_proxy

    async def _wait_for_turn(self) -> None:
        while (wait := self._next_request - self._clock.now()) > 0:
            await self._clock.sleep(wait)
        self._next_request = self._clock.now() + self._interval

    def _require_success(self, reply: httpx.Response) -> None:
        """Raise the error that fits the status of a reply, unless that is 200."""
        status = f"HTTP {reply.status_code}"
        if reply.status_code in (404, 410):
            raise NotFoundError(status)
        # Only in plain HTTP can a proxy answer in the host's place.
        status += self._by_proxy if reply.url.scheme == "http" else ""
        if reply.status_code == 202 and "json" not in reply.headers.get("Content-Type", ""):
            self._turns_scripts_away = True
            raise HostDownError(_TURNED_AWAY)
        if reply.status_code == 403:
            raise RefusedError(status)
        if reply.status_code in _TEMPORARY_STATUSES:
            pause = _retry_after(reply.headers.get("Retry-After", ""))
            if pause > limits.RETRY_AFTER_SECONDS:
                raise HostDownError(f"{status}, with a Retry-After of {pause:.0f} s. Try later")
            # The pause is for the host, not just for this file.
            self._next_request = max(self._next_request, self._clock.now() + pause)
            raise _TemporaryError(status)
        if reply.status_code != 200:
            raise TransportError(status)


async def _body(reply: httpx.Response, limit: int) -> bytes:
    """Read and decompress a reply's body, stopping as soon as it passes `limit` bytes."""
    declared = reply.headers.get("Content-Length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise too_large(limit)
    received = bytearray()
    async for chunk in reply.aiter_raw():
        received += chunk
        if len(received) > limit:
            raise too_large(limit)
    encoding = reply.headers.get("Content-Encoding", "identity").lower()
    if encoding == "identity":
        return bytes(received)
    if encoding not in ("gzip", "x-gzip", "deflate"):
        raise BadDataError(f"sent with the encoding {encoding[:40]!r}, which was not asked for")
    return _inflated(bytes(received), limit)


def _inflated(packed: bytes, limit: int) -> bytes:
    """Decompress at most `limit` bytes.

    httpx would inflate without a bound, and only the first of gzip's members.
    """
    data = bytearray()
    for _ in range(GZIP_MEMBERS):
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        try:
            data += inflater.decompress(packed, limit + 1 - len(data))
        except zlib.error as error:
            raise BadDataError(f"broken compression: {error}") from None
        if len(data) > limit:
            raise too_large(limit)
        if not inflater.eof:
            raise _TemporaryError("the compressed body was cut short")
        if not (packed := inflater.unused_data.lstrip(b"\0")):
            return bytes(data)
    raise BadDataError(f"compressed in more than {GZIP_MEMBERS:,} parts")


def _retry_after(header: str) -> float:
    """Return the seconds that a Retry-After header asks for, or 0 if it cannot be read."""
    if header.isdecimal():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
        # HTTP's dates are in UTC, even in the old form that names no zone.
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0


def _same_site(base: httpx.URL, url: httpx.URL) -> bool:
    """Tell whether `url` is on the host of `base`, give or take `www.` and a move to HTTPS."""
    same_host = base.host.removeprefix("www.") == url.host.removeprefix("www.")
    return same_host and url.port == base.port and url.scheme in (base.scheme, "https")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
