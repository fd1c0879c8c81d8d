"""What a run leaves, and all that is worked out from it. The names in `__all__` are public."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from twentynine.results.run import Row, Run, open_run

__all__ = ["Row", "Run", "open_run"]

# These are imported on first use, so that a worker starts with only what it needs.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from twentynine.results import run

        return getattr(run, name)

    def __dir__() -> list[str]:
        return __all__
