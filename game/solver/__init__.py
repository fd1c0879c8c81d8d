"""The open-card solver: how a deal ends under perfect play. It needs Numba."""


class JitDisabled(RuntimeError):
    """Numba has been told not to compile, and the solver can't run as plain Python."""
