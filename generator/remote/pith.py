"""Reading from a host that has Pith's routes, and so no index of what it holds."""

from collections.abc import Iterable
from contextlib import suppress

from ..format import routes
from ..protocol.canonical import BadJsonError, parse
from ..protocol.documents import text_at
from ..protocol.identifiers import ORIGIN, parse_identifier
from .errors import (
    BadDataError,
    HostDownError,
    MissingError,
    NotFoundError,
    RefusedError,
    TransportError,
)
from .reader import Reader

REFUSALS_BEFORE_A_CHECK = 40


class PithHost:
    """Tells a host that lacks a file from one that turns us away, since both may answer 403.

    A refusal means "no such file" only if the host never answers 404, and goes on to serve
    something. `known_routes` are files that it probably has, with which that can be tried.
    """

    def __init__(
        self, location: str, reader: Reader, *, answers_404: bool, known_routes: Iterable[str]
    ) -> None:
        self.location = location
        self.answers_404 = answers_404
        self._reader = reader
        self._known_routes = routes.MIRRORS, routes.SIGNING_KEY, *known_routes
        self._last_served: str | None = None
        self._recent_refusals: list[RefusedError] = []

    @property
    def may_be_blocking(self) -> bool:
        """Whether it has refused something, and served nothing since."""
        return bool(self._recent_refusals)

    @property
    def has_served(self) -> bool:
        return self._last_served is not None

    async def read(self, route: str) -> bytes:
        """Return a file. Raise MissingError only if the host may simply lack it."""
        try:
            data = await self._reader.read(route)
        except NotFoundError:
            self.answers_404 = True
            raise
        except RefusedError as refusal:
            if route.startswith("."):
                # Many servers refuse any path that starts with a dot, so this shows no block.
                raise MissingError(str(refusal)) from None
            self._recent_refusals.append(refusal)
            if len(self._recent_refusals) >= REFUSALS_BEFORE_A_CHECK:
                await self.require_not_blocking()
            if self.answers_404:
                raise refusal_as_failure(refusal) from None
            raise
        self._recent_refusals.clear()
        self._last_served = route
        return data

    async def require_not_blocking(self) -> None:
        """Raise HostDownError if the host has been refusing, and serves no known file either."""
        if not self._recent_refusals:
            return
        refusal = self._recent_refusals[-1]
        if not await self.serves_a_known_file():
            raise HostDownError(f"the host refuses every request: {refusal}")
        self._recent_refusals.clear()

    async def serves_a_known_file(self) -> bool:
        for route in filter(None, (self._last_served, *self._known_routes)):
            with suppress(MissingError):
                await self._reader.read(route)
                return True
        return False


def is_pith_itself(location: str) -> bool:
    return location.lower().replace("://www.", "://", 1).rstrip("/") == ORIGIN


def refusal_as_failure(refusal: RefusedError) -> TransportError:
    """Return the error for a refusal by a host that has another way to say "no such file"."""
    return TransportError(f"refused: {refusal}")


def resolved_prefix(reply: bytes) -> str:
    """Return the suffix, or the start of one, that a reply of Pith's resolver names."""
    with suppress(BadJsonError):
        named = parse_identifier(text_at(parse(reply), "pith_number")[:100])
        if named and named.prefix:
            return named.prefix
    raise BadDataError("the resolver's reply has no pith_number")
