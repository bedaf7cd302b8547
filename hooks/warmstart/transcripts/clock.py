"""The time in a transcript, without the waits for the user."""

from datetime import UTC, datetime

EARLIEST, LATEST = 10**9, 2**32  # the years 2001 and 2106


def instant(stamp: object) -> float | None:
    """Seconds since 1970, from an ISO date, seconds or milliseconds. None if it is implausible."""
    if isinstance(stamp, str):
        try:
            moment = datetime.fromisoformat(stamp)
            stamp = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except ValueError:
            return None
    if not isinstance(stamp, (int, float)) or not EARLIEST < stamp < LATEST * 1000:
        return None
    seconds = stamp if stamp < LATEST else stamp / 1000
    return seconds if seconds > EARLIEST else None


class Clock:
    """Follows the timestamps of the records."""

    def __init__(self) -> None:
        self.started: float | None = None
        self._now = self._worked_until = self._spent = 0.0

    def set(self, stamp: object) -> None:
        """Move on to a record's time, if it has one."""
        if now := instant(stamp):
            if self.started is None:
                self.started = self._worked_until = now
            self._now = now

    def work(self) -> float | None:
        """Count the time since the last event as the agent's, and return all that it has had."""
        self._spent += max(self._now - self._worked_until, 0)
        self._worked_until = self._now
        return self._spent if self.started else None

    def wait(self) -> None:
        """Count the time since the last event as the user's."""
        self._worked_until = self._now
