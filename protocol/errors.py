"""The two ways in which a command fails with a message and no traceback."""


class InputError(Exception):
    """Wrong usage, config or input file: exit 2. The message says what, where and what to do."""


class RunError(Exception):
    """The run could not go on: exit 4."""
