"""The time, and every pause. A build never asks for either."""

import time
from datetime import UTC, date, datetime


class Clock:
    """A test hands in its own."""

    def now(self) -> float:
        return time.monotonic()

    def today(self) -> date:
        return datetime.now(UTC).date()

    async def sleep(self, seconds: float) -> None:
        import asyncio  # Slow to import, and most commands never wait.

        await asyncio.sleep(seconds)


def utc_now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
