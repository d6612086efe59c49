"""A clock that skips each pause, and notes it."""

import asyncio

from pith_mirror.system.clock import Clock


class SkippingClock(Clock):
    def __init__(self, today=None):
        self._today = today
        self.pauses = []
        self._now = 0.0

    def now(self):
        return self._now

    def today(self):
        return self._today or super().today()

    async def sleep(self, seconds):
        self.pauses.append(seconds)
        end = self._now + seconds
        await asyncio.sleep(0)
        self._now = max(self._now, end) + 1e-9
