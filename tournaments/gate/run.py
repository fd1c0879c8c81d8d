"""Running a gate, from two bots to a verdict. The command `gate` calls this."""

import dataclasses
from pathlib import Path
from time import monotonic
from typing import Any, Literal, Unpack, overload

from msgspec import to_builtins
from msgspec.structs import replace

from twentynine.protocol.errors import InputError, RunError
from twentynine.protocol.notes import inform
from twentynine.results.run import Run
from twentynine.results.stats.gate_tally import GateSettings, GateTally
from twentynine.results.text.formats import preformatted
from twentynine.results.text.gate import (
    GateResult,
    fault_cause,
    gate_result,
    inconclusive_as,
    render_result,
    why_no_verdict,
)
from twentynine.tournaments.config.flags import sharded, with_options
from twentynine.tournaments.config.model import Config
from twentynine.tournaments.config.resolve import Player, config_for
from twentynine.tournaments.functions.packing import is_function, name_of
from twentynine.tournaments.gate.baseline.revision import Revision
from twentynine.tournaments.gate.ci import CiReports, censored
from twentynine.tournaments.gate.format import GateFormat
from twentynine.tournaments.gate.options import GateKeywords, GateOptions, read_options
from twentynine.tournaments.gate.progress import follow_gate
from twentynine.tournaments.gate.settle import RevisionGate
from twentynine.tournaments.gate.snapshot.snapshots import Snapshots
from twentynine.tournaments.run.events import Workload
from twentynine.tournaments.run.invocation import Invocation
from twentynine.tournaments.run.steps import keep_terms, run_format
from twentynine.tournaments.versions.changes import listed


class GateRun(Run):
    """A gate's run. The keys of the gate's JSON, such as `verdict` and `elo`, are its attributes.

    It is true when it `passed`, which allows for `on_inconclusive`. A shard's has no verdict, and
    so is false.
    """

    def __init__(self, run: Run, result: GateResult, counts_as: str | None) -> None:
        super().__init__(run.folder, run.warnings)
        self.result = result
        self.passed = counts_as == "pass"
        self.failed = counts_as == "fail"

    def __getattr__(self, name: str) -> Any:
        if name not in GateResult.__struct_fields__:
            raise AttributeError(f"a gate's run has no attribute {name!r}")
        return getattr(self.result, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *GateResult.__struct_fields__]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return render_result(self.result, "table")

    def _repr_html_(self) -> str:
        return preformatted(repr(self))


class NoVerdict(RunError):
    """The pairs were played, but can't be judged by. They are kept in `folder`."""

    def __init__(self, message: str, folder: Path | None = None) -> None:
        super().__init__(message)
        self.folder = folder


@overload
def run_gate(
    candidate: Player,
    baseline: Player | None = None,
    *,
    dry_run: Literal[False] = False,
    **keywords: Unpack[GateKeywords],
) -> GateRun: ...
@overload
def run_gate(
    candidate: Player,
    baseline: Player | None = None,
    *,
    dry_run: Literal[True],
    **keywords: Unpack[GateKeywords],
) -> Workload: ...
def run_gate(
    candidate: Player,
    baseline: Player | None = None,
    *,
    dry_run: bool = False,
    **keywords: Unpack[GateKeywords],
) -> GateRun | Workload:
    """Play `candidate` against `baseline` until it is clear whether it is weaker.

    In place of `baseline`, `baseline_ref` names a git revision of the candidate. The keywords are
    the flags of `twentynine gate`, and `progress`. Without `out`, the run's folder is temporary.
    A failure is a verdict like any other; RunError means that there is none.
    """
    began, ref = monotonic(), keywords.get("baseline_ref")
    if (baseline is None) == (ref is None):
        raise InputError("give either BASELINE or --baseline-ref REF")
    players = [candidate] if baseline is None else [candidate, baseline]
    with Invocation(keywords, GateKeywords, dry_run) as invocation:
        options = read_options(keywords)
        names = [name_of(each) if is_function(each) else str(each) for each in players]
        title = f"{names[0]} against {names[1] if ref is None else ref}"
        reports = CiReports(None if dry_run else options.junit, title)
        try:
            config, _ = config_for(players, keywords.get("config"))
            found = _play(config, ref, options, invocation)
        except (InputError, RunError) as error:
            reports.error(str(error), monotonic() - began)
            raise
        if isinstance(found, GateRun):
            reports.verdict(found.result, found.passed, monotonic() - began)
        return found


def _play(
    config: Config, ref: str | None, options: GateOptions, invocation: Invocation
) -> GateRun | Workload:
    # What a ladder does about faults is no guide to what a gate should.
    config = replace(config, on_fault="forfeit", on_start_failure="abort", scoring=options.scoring)
    config = replace(invocation.override(config), matches=2 * options.max_pairs)
    config = sharded(options.bot_options._replace(first={}).apply(config), options.shard)
    assert config.only
    candidate = config.only[0]
    old = None if ref is None else Revision(config, candidate, ref)
    baseline = old.name if old else config.only[1]
    settings = GateSettings(
        candidate,
        baseline,
        options.test,
        options.max_pairs,
        options.max_faults,
        options.require_difference,
        options.on_inconclusive,
        timed=invocation.deadline is not None,
        forgive_lone_timeout=options.forgive_lone_timeout,
        allow_broken_baseline=options.allow_broken_baseline,
    )
    tally = GateTally(settings, config.scoring, config.rules, config.shard)
    folder = invocation.folder()
    budget = follow_gate(tally, invocation)

    stored = tally.settings

    def play(both: Config, checkout: Path | None = None) -> Run | Workload:
        nonlocal stored
        both, stored = with_options(both, candidate, options.bot_options.first), tally.settings
        with Snapshots(checkout) as snapshots:
            format, gate = GateFormat(tally), to_builtins(stored)
            run = run_format(both, format, folder, invocation, gate, snapshots.take)
        for name, files in snapshots.edited.items():
            tally.remark(
                f"{name} has been edited since the gate began, and was judged as it was. "
                f"What changed: {listed(files)}."
            )
        return run

    run = RevisionGate(old, tally, folder, options, invocation, play).run() if old else play(config)
    if isinstance(run, Workload):
        if not tally.settings.settlement:
            return run if config.shard else budget.limit(run)
        inform("No change can reach the bot, so the gate would play no pairs")
        return dataclasses.replace(run, matches_left=0, estimate_seconds=None)
    if run is None or tally.settings != stored:
        gate = to_builtins(tally.settings)
        keep_terms(config, folder, invocation, gate, retire_all=run is None)
    return judged(tally, folder, config, invocation.caller.warnings)


def judged(tally: GateTally, folder: Path, config: Config, warnings: list[str]) -> GateRun:
    """The run of a gate that has stopped. Raises NoVerdict if it can't be judged by."""
    if why := why_no_verdict(tally):
        cause = censored(fault_cause(tally), folder)
        raise NoVerdict("\n\n".join(filter(None, [why, cause])), folder)
    result = gate_result(tally, str(folder))
    result = replace(result, cause=censored(result.cause, folder))
    counts_as = inconclusive_as(tally) if result.verdict == "inconclusive" else result.verdict
    return GateRun(Run(folder, warnings), result, counts_as)
