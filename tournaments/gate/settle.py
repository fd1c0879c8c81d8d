"""A gate against a revision, which may be settled without its test.

That happens when the change can't reach the bot, or when there is no baseline to judge by.
"""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from twentynine.game.rules import describe_rules
from twentynine.protocol.errors import RunError
from twentynine.protocol.notes import inform, warn
from twentynine.results.run import Run
from twentynine.results.stats.gate_tally import GateTally, Settlement
from twentynine.results.text.gate import fault_cause, why_no_baseline
from twentynine.tournaments.check.result import CheckResult, describe_failure
from twentynine.tournaments.check.walk import check_bot
from twentynine.tournaments.config.flags import with_options
from twentynine.tournaments.config.model import BotConfig, Config
from twentynine.tournaments.gate.baseline.revision import Baseline, MissingBaseline, Revision
from twentynine.tournaments.gate.options import GateOptions
from twentynine.tournaments.run.events import Workload
from twentynine.tournaments.run.invocation import Invocation
from twentynine.tournaments.run.launch import launch_of
from twentynine.tournaments.run.preparing.admission import StartFailure


@dataclasses.dataclass
class RevisionGate:
    """Gates the candidate against `revision`.

    `play` runs the test, given a config that has both sides and the checkout's folder.
    """

    revision: Revision
    tally: GateTally
    folder: Path
    options: GateOptions
    invocation: Invocation
    play: Callable[[Config, Path], Run | Workload]

    def run(self) -> Run | Workload | None:
        """The result of `play`, or None if the tally was settled and no pair is of use."""
        options, both = self.options, self.options.bot_options.both
        with self.revision.checked_out(self.folder) as checkout:
            try:
                baseline = Baseline(
                    self.revision, checkout, self.folder, options.baseline_config, both
                )
                if self._is_unchanged(baseline):
                    return None
                config = baseline.entered(on_cluster=bool(self.invocation.scheduler))
            except MissingBaseline as missing:
                if not self._may_do_without:
                    raise
                self._judge_alone(Settlement("baseline_missing", missing.reason), None)
                return None
            self.tally.remark(*baseline.remarks)
            return self._play(config, baseline)

    @property
    def _may_do_without(self) -> bool:
        return self.options.allow_broken_baseline and not self.invocation.dry_run

    def _is_unchanged(self, baseline: Baseline) -> bool:
        """Settle the tally, if no change can reach the bot."""
        outputs = [self.folder, *filter(None, [self.options.junit])]
        files = None if self.options.bot_options.first else baseline.changed_documents(outputs)
        if files is not None:
            self.tally.settle(Settlement("unchanged", files=tuple(files)))
        return files is not None and not self.invocation.dry_run

    def _play(
        self, config: Config, baseline: Baseline, is_retry: bool = False
    ) -> Run | Workload | None:
        try:
            run = self.play(config, baseline.folder)
        except StartFailure as failure:
            own = set(config.partnerships()[self.revision.name])
            own -= set(config.partnerships()[self.revision.candidate])
            missing = baseline.why_missing() if failure.reports.keys() & own else None
            is_hopeless = not failure.reports.keys() <= own or (failure.in_build and not missing)
            if is_hopeless or baseline.gaps or not self._may_do_without:
                raise RunError(self._explained(failure, own, missing, baseline)) from None
            if not missing and not is_retry:
                inform("The baseline didn't start, so it gets a second try")
                return self._play(config, baseline, is_retry=True)
            cause = "\n\n".join(f"{name}: {text}" for name, text in failure.reports.items())
            found = Settlement("baseline_missing", missing) if missing else None
            self._judge_alone(found or Settlement("baseline_start", cause=cause), baseline)
            return None
        if self.tally.pairs and not self.tally.differed:
            for what in baseline.untested:
                self.tally.remark(f"Both sides had today's {what}, so no change to that is tested.")
        if self._may_do_without and not baseline.gaps:
            if self.tally.stop == "baseline_faults":
                self._judge_alone(
                    Settlement("baseline_faults", cause=fault_cause(self.tally)), baseline
                )
            elif self.tally.shard and self.tally.left_out:
                self._check_for_merge(baseline)
        return run

    def _check_for_merge(self, baseline: Baseline) -> None:
        """`merge` starts no bot, so a shard checks the candidate in case the faults add up."""
        inform("The baseline has faulted, so the candidate is checked, in case it keeps doing so")
        try:
            self._settle_by_check(Settlement("baseline_faults"), baseline)
        except RunError as error:
            warn(str(error))

    def _explained(
        self, failure: StartFailure, own: set[str], missing: str | None, baseline: Baseline
    ) -> str:
        """Why the bots can't start, after what we know that their own output doesn't say."""
        hints = list(baseline.gaps[:3])
        if missing:
            hints.append(f"{missing}, so the bot is new or has been renamed")
        if (
            failure.reports.keys() <= own
            and not baseline.gaps
            and (missing or not failure.in_build)
        ):
            hints.append("with --allow-broken-baseline, a candidate that passes `check` would pass")
        return "\n\n".join([str(failure), *(f"Note: {hint}" for hint in hints)])

    def _judge_alone(self, found: Settlement, baseline: Baseline | None) -> None:
        """Settle the tally by the candidate's `check`. A `baseline` is one that was tried."""
        warn(why_no_baseline(self.tally.settings.baseline, found))
        self._settle_by_check(found, baseline)

    def _settle_by_check(self, found: Settlement, baseline: Baseline | None) -> None:
        candidate = self.revision.candidate
        config = with_options(self.revision.config, candidate, self.options.bot_options.first)
        bots = [bot for bot in config.bots if bot.name in config.partnerships()[candidate]]
        if failed := self._first_failure(bots, config):
            if not any(step.replies for step in failed.steps):
                raise RunError(f"a bot can't start.\n\n{describe_failure(failed)}")
            self.tally.settle(replace(found, passed_check=False, cause=describe_failure(failed)))
            return
        if baseline:
            # Or a bot that can't run from a copy would pass for ever, whatever was done to it.
            inform("Trying today's files in the checkout, to see that it is not to blame")
            if failed := self._first_failure(baseline.as_today(bots), config):
                raise RunError(
                    "the baseline fails, but so do today's tracked files in its temporary folder, "
                    "so it may be sound. Commit what the bot needs, or have git ignore it, and "
                    "name what lies outside the repository by an absolute path.\n\n"
                    + describe_failure(failed)
                )
        self.tally.settle(replace(found, passed_check=True))

    def _first_failure(self, bots: list[BotConfig], config: Config) -> CheckResult | None:
        rules = {describe_rules(config.rules): config.rules}
        launches = (launch_of(bot, config, self.folder) for bot in bots if not bot.function)
        results = (check_bot(launch, rules) for launch in launches)
        return next((result for result in results if not result.passed), None)
