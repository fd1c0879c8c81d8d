"""From a config to finished matches. The names in `__all__` are public, and stay."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from twentynine.protocol.errors import InputError, NoVerdict, RunError
from twentynine.protocol.notes import Note

if TYPE_CHECKING:
    from twentynine.tournaments.compare.run import ComparisonRun, run_comparison
    from twentynine.tournaments.gate.run import GateRun, run_gate
    from twentynine.tournaments.ladder import run_ladder, run_match
    from twentynine.tournaments.merge.run import merge_runs
    from twentynine.tournaments.publish.report import write_report
    from twentynine.tournaments.run.events import (
        BotProgress,
        Event,
        GateProgress,
        Progress,
        TuningProgress,
        Workload,
    )
    from twentynine.tournaments.tune.run import TuningRun, run_tuning

__all__ = [
    "BotProgress",
    "ComparisonRun",
    "Event",
    "GateProgress",
    "GateRun",
    "InputError",
    "NoVerdict",
    "Note",
    "Progress",
    "RunError",
    "TuningProgress",
    "TuningRun",
    "Workload",
    "merge_runs",
    "run_comparison",
    "run_gate",
    "run_ladder",
    "run_match",
    "run_tuning",
    "write_report",
]

# These are imported on first use, so that a worker starts with only what it needs.
_MODULES = {
    **dict.fromkeys(("ComparisonRun", "run_comparison"), "compare.run"),
    **dict.fromkeys(("GateRun", "run_gate"), "gate.run"),
    **dict.fromkeys(("run_ladder", "run_match"), "ladder"),
    "merge_runs": "merge.run",
    **dict.fromkeys(("TuningRun", "run_tuning"), "tune.run"),
    **dict.fromkeys(("Event", "Progress", "Workload"), "run.events"),
    **dict.fromkeys(("BotProgress", "GateProgress", "TuningProgress"), "run.events"),
    "write_report": "publish.report",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
