"""How a command reaches other hosts and waits for them. The command line makes it."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

from ..config.settings import SyncSettings
from ..system.clock import Clock
from .http import open_host
from .reader import Reader


class Transport(NamedTuple):
    """Of the settings, only the rate and the timeout count. A test hands in its own clock."""

    settings: SyncSettings
    contact: str
    clock: Clock = Clock()

    def open(
        self, url: str, *, on_request: Callable[[], None] | None = None
    ) -> AbstractAsyncContextManager[Reader]:
        """`on_request` is called before each request, also a retry or a redirect."""
        return open_host(url, self.settings, self.contact, clock=self.clock, on_request=on_request)

    def open_slowly(
        self, url: str, *, seconds_a_request: float, on_request: Callable[[], None]
    ) -> AbstractAsyncContextManager[Reader]:
        """For a service that sets its own pace, and takes long over large replies."""
        return open_host(
            url,
            SyncSettings(rate=self.settings.rate, timeout=4 * self.settings.timeout),
            self.contact,
            clock=self.clock,
            on_request=on_request,
            least_interval=seconds_a_request,
        )

    async def pause(self, seconds: float) -> None:
        await self.clock.sleep(seconds)
