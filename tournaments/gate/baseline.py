"""A gate's baseline at a git revision, and the gates that end without a pair.

That happens when both sides are one version, or when there is no baseline to judge by.
"""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from twentynine.game.rules import describe_rules
from twentynine.protocol.errors import NoVerdict, RunError
from twentynine.protocol.notes import inform, warn
from twentynine.results.stats.gate_tally import GateTally, Settlement
from twentynine.results.text.gate import fault_cause, why_no_baseline
from twentynine.tournaments.check.result import describe_failure
from twentynine.tournaments.check.walk import check_bot
from twentynine.tournaments.config.flags import BotOptions
from twentynine.tournaments.config.model import BotConfig, Config, TeamConfig
from twentynine.tournaments.frozen import kinds
from twentynine.tournaments.frozen.copy import MISSING
from twentynine.tournaments.frozen.entry import absolute, is_within
from twentynine.tournaments.frozen.revision import MissingBaseline, Revision
from twentynine.tournaments.frozen.version import Frozen
from twentynine.tournaments.gate.options import GateOptions
from twentynine.tournaments.run.launch import launch_of
from twentynine.tournaments.run.prepare import Admission
from twentynine.tournaments.run.runner import Runner

_LACKS_SOMETHING = (
    "The baseline lacks a file or a package, so it may be sound, and --allow-broken-baseline "
    "doesn't apply. Install what it needs, or give the file with --baseline-file"
)


class RevisionGate:
    """Readies a candidate and its revision for play, or else settles the tally.

    `config` has the candidate with its own options. Its methods raise NoVerdict.
    """

    def __init__(
        self,
        runner: Runner,
        admission: Admission,
        config: Config,
        revision: Revision,
        tally: GateTally,
    ) -> None:
        self._runner = runner
        self._config = config
        self._revision = revision
        self._tally = tally
        self._admission = admission
        self._candidates = config.playing()
        self._may_do_without = tally.settings.allow_broken_baseline and not runner.dry_run

    def admit(self, options: GateOptions, bot_options: BotOptions) -> Config:
        """Start both sides and return a config that has both, unless the tally is settled first."""
        admission, revision, config = self._admission, self._revision, self._config
        admission.copy(self._candidates)
        revision.check_out(self._runner.places, options.baseline_file)
        try:
            entries = revision.entries(options.baseline_config)
            partners = [self._as_baseline(entry, bot_options) for entry in entries]
            frozen, newer = self._freeze(partners)
        except MissingBaseline as missing:
            if not self._may_do_without:
                raise
            admission.start(self._candidates)
            self._judge_alone(Settlement("baseline_missing", missing.reason))
            return config

        pairs = [*zip(revision.partners, partners, strict=True)]
        changed = revision.changed_files
        if all(self._is_same(today, old, frozen) for today, old in pairs):
            self._tally.settle(Settlement("unchanged", files=tuple(changed)))
            if changed and all(map(kinds.DOCUMENT.fullmatch, changed)) and not self._runner.dry_run:
                return config
        # The candidate goes first, so that no baseline's build replaces a program that both share.
        admission.start(self._candidates)
        for today, old in pairs:
            self._refuse_outside_program(today, frozen.get(old.name))
        if self._tally.stop and not self._runner.dry_run:
            return config

        own = [*{bot.name: bot for bot in partners if bot not in self._candidates}.values()]
        admission.copy(own, frozen)
        self._start_baseline(own, newer)
        teams = config.teams
        if any(bot.name != revision.name for bot in partners):
            teams += (TeamConfig(revision.name, (partners[0].name, partners[1].name)),)
        return replace(
            config,
            name=f"{revision.candidate} against {revision.name}",
            bots=(*config.bots, *own),
            teams=teams,
            only=(revision.candidate, revision.name),
        )

    def _as_baseline(self, entry: BotConfig, bot_options: BotOptions) -> BotConfig:
        """A team's partner from outside the repository is the candidate's own, if it is alike."""
        revision = self._revision
        entry = replace(entry, options=entry.options | bot_options.both)
        if entry.dir and is_within(entry.dir, revision.root):
            return replace(entry, name=entry.name + revision.suffix, revision=revision.commit)
        is_shared = entry in self._candidates and entry.name != revision.candidate
        return entry if is_shared else replace(entry, name=entry.name + revision.suffix)

    def _freeze(self, bots: list[BotConfig]) -> tuple[dict[str, Frozen], dict[str, list[str]]]:
        """The baseline's bots that are in the repository, and the files that each must build."""
        copies, frozen, newer = self._runner.copies, {}, {}
        for today, bot in zip(self._revision.partners, bots, strict=True):
            if bot.revision and bot.name not in frozen:
                candidate = (copies.get(today.name) or next(iter(copies.values()))).frozen
                found = self._revision.freeze(bot, candidate, self._admission.others)
                frozen[bot.name], newer[bot.name] = found
        return frozen, newer

    def _is_same(self, today: BotConfig, old: BotConfig, frozen: dict[str, Frozen]) -> bool:
        if old.name not in frozen or today.name not in self._runner.copies:
            return replace(old, name=today.name) == today
        return self._runner.copies[today.name].frozen.record() == frozen[old.name].record()

    def _refuse_outside_program(self, bot: BotConfig, old: Frozen | None) -> None:
        """Refuse a bot whose program isn't in its copy, unless only the way to start it differs."""
        copy, built = self._runner.copies.get(bot.name), self._admission.built.get(bot.name)
        if not copy or not old:
            return
        same_steps = (bot.build, bot.version) == (old.bot.build, old.bot.version)
        if same_steps and copy.frozen.listing() == old.listing() and not self._tally.stop:
            return
        remedy = "Have `build` leave the program in the bot's folder, and `command` start it there"
        if built and built.installed:
            why = f"its build installs {built.installed[0]}"
        elif copy.starts_when_empty(launch_of(bot, self._config, None, copy), self._config.rules):
            why = "it starts even from an empty folder"
            remedy += ". If both sides should run one program, add its path to the entry's `shared`"
        else:
            return
        raise NoVerdict(
            f"both sides would run one program, outside {bot.name}'s copy: {why}. {remedy}"
        )

    def _start_baseline(self, bots: Sequence[BotConfig], newer: dict[str, list[str]]) -> None:
        admission = self._admission
        expected = {
            b.name: [os.path.relpath(p, b.dir) for p in newer.get(b.name, ())] for b in bots
        }
        admission.build(bots, expected)
        if admission.refused:
            self._revision.refuse_unknown_files(path for paths in newer.values() for path in paths)
            raise NoVerdict(admission.failure_report())
        for bot in filter(lambda bot: bot.name in admission.built, bots):
            lacking = admission.built[bot.name].lacking
            self._revision.refuse_unknown_files(absolute(bot.dir or "", name) for name in lacking)
        admission.greet(bots)
        if admission.refused and self._may_do_without:
            inform("The baseline didn't start, so it gets a second try")
            admission.refused.clear()
            admission.greet(bots)
        if not admission.refused:
            return
        report = admission.failure_report()
        if MISSING.search(report):
            raise NoVerdict(f"{_LACKS_SOMETHING}.\n\n{report}")
        if not self._may_do_without:
            hint = "with --allow-broken-baseline, a candidate that passes `check` would pass"
            raise NoVerdict(f"{report}\n\nNote: {hint}")
        cause = "\n\n".join(f"{name}: {each.report}" for name, each in admission.refused.items())
        self._judge_alone(Settlement("baseline_start", cause=cause))

    def judge_if_baseline_faulted(self) -> None:
        """After play, let the candidate's `check` decide if the baseline was broken."""
        tally, fault = self._tally, self._tally.first_baseline_fault
        if not self._may_do_without or not fault:
            return
        if MISSING.search(fault.fault.evidence.stderr or ""):
            warn(_LACKS_SOMETHING)
        elif tally.stop == "baseline_faults":
            self._judge_alone(Settlement("baseline_faults", cause=fault_cause(tally)))
        elif tally.shard:  # `merge` starts no bot, and the shards' faults may add up
            inform("Checking the candidate, in case the baseline faults in other shards too")
            self._settle_by_check(Settlement("baseline_faults"))

    def _judge_alone(self, found: Settlement) -> None:
        warn(why_no_baseline(self._tally.settings.baseline, found))
        self._settle_by_check(found)

    def _settle_by_check(self, found: Settlement) -> None:
        config, runner = self._config, self._runner
        for bot in filter(lambda bot: not bot.function, self._candidates):
            launch = launch_of(bot, config, runner.folder, runner.copies.get(bot.name))
            result = check_bot(launch, {describe_rules(config.rules): config.rules})
            if result.passed:
                continue
            cause = describe_failure(result)
            if not any(step.replies for step in result.steps):
                raise RunError(f"a bot can't start.\n\n{cause}")
            return self._tally.settle(replace(found, passed_check=False, cause=cause))
        self._tally.settle(replace(found, passed_check=True))
