from datetime import UTC, datetime, timedelta


class Clock:
    """Real time, which a test can move."""

    def __init__(self):
        self.offset = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self.offset

    def advance(self, **span):
        self.offset += timedelta(**span)
