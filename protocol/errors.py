"""The ways in which a command ends early, with a message and no traceback."""


class InputError(Exception):
    """Wrong usage, config or input file: exit 2. The message says what, where and what to do."""


class RunError(Exception):
    """The run could not go on: exit 4."""


class Interrupted(BaseException):
    """Stopped by a signal: exit 128 plus its number."""

    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal
