"""Tuning the numbers in a bot's options. The command `tune` calls this."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal, Unpack, overload

from msgspec import to_builtins
from msgspec.structs import replace

from twentynine.protocol.errors import InputError
from twentynine.results.run import Row, Run
from twentynine.results.stats.tuner import Tuner
from twentynine.results.stats.tuning import TuningResult, replay_tuning, stored_tuning
from twentynine.results.store.reader import Store
from twentynine.results.store.tuning import Tuning
from twentynine.results.store.writer import StoreWriter
from twentynine.results.text.formats import preformatted
from twentynine.results.text.tuning import render_tuning
from twentynine.tournaments.config.flags import BotOptions, OptionKeywords, with_options
from twentynine.tournaments.config.load import ConfigSource
from twentynine.tournaments.config.model import Config
from twentynine.tournaments.config.resolve import Player, config_for
from twentynine.tournaments.pairing.format import Format
from twentynine.tournaments.run.events import Workload
from twentynine.tournaments.run.invocation import Invocation, Keywords, whole_number
from twentynine.tournaments.run.plan import Plan
from twentynine.tournaments.run.steps import run_format
from twentynine.tournaments.tune.format import Forecast, TuningFormat
from twentynine.tournaments.tune.parameters import ParameterSource, read_parameters
from twentynine.tournaments.tune.progress import TuningWatch

DEFAULT_PAIRS = 1000
FEWEST_PAIRS, MOST_PAIRS = 2, 10**6


class TuningKeywords(Keywords, OptionKeywords, total=False):
    """The flags of `twentynine tune`, with underscores."""

    param: ParameterSource
    config: ConfigSource | None
    pairs: int | None
    confirm: int | None
    against: Player | None


class TuningRun(Run):
    """A tuning's run, with the keys of its JSON as attributes. It shows as the command prints it.

    `starting_share` is that of the last `Progress`.
    """

    def __init__(self, run: Run, result: TuningResult, starting_share: float | None) -> None:
        super().__init__(run.folder, run.warnings)
        self.result, self.starting_share = result, starting_share
        self.bot, self.against, self.out = result.bot, result.against, result.out
        self.options, self.start = result.options, result.start
        self.pairs, self.confirm, self.finished = result.pairs, result.confirm, result.finished
        self.elo, self.low, self.high = result.elo, result.low, result.high
        self.parameters = [*map(Row, to_builtins(result.parameters))]
        self.faults = [*map(Row, to_builtins(result.faults))]

    def __repr__(self) -> str:
        return render_tuning(self.result, "table")

    def _repr_html_(self) -> str:
        return preformatted(repr(self))


@overload
def run_tuning(
    bot: Player, *, dry_run: Literal[False] = False, **keywords: Unpack[TuningKeywords]
) -> TuningRun: ...
@overload
def run_tuning(
    bot: Player, *, dry_run: Literal[True], **keywords: Unpack[TuningKeywords]
) -> Workload: ...
def run_tuning(
    bot: Player, *, dry_run: bool = False, **keywords: Unpack[TuningKeywords]
) -> TuningRun | Workload:
    """Search for the best values of the options in `param`, and measure the gain on fresh deals.

    The keywords are the flags of `twentynine tune`, and `progress`. `param` may be a mapping, such
    as `{"depth": (1, 8)}`. Without `out`, the run's folder is temporary.
    """
    with Invocation(keywords, TuningKeywords, dry_run) as invocation:
        config = _config_of(bot, keywords, invocation)
        invocation.caller.listener = watch = TuningWatch(invocation.caller.listener)

        def format_for(plan: Plan, store: StoreWriter) -> Format:
            tuner, stored = Tuner(plan.terms), replay_tuning(store)
            watch.follow(tuner, stored)
            return Forecast(tuner, stored.left) if dry_run and stored.left else TuningFormat(tuner)

        folder = invocation.folder()
        run = run_format(config, format_for, folder, invocation)
    if isinstance(run, Workload):
        return dataclasses.replace(watch.workload or run, estimate_seconds=run.estimate_seconds)
    with Store.open(folder) as store:
        result = stored_tuning(store, str(folder))
    assert result
    return TuningRun(run, result, watch.progress.starting_share)


def _config_of(bot: Player, keywords: Mapping[str, Any], invocation: Invocation) -> Config:
    """A config in which the bot has its starting values, and plays with any opponent alone."""
    pairs = _trials("pairs", keywords, DEFAULT_PAIRS)
    confirm = _trials("confirm", keywords, min(pairs, max(100, pairs // 4)))
    players = [bot] if keywords.get("against") is None else [bot, keywords["against"]]
    config, (own, *others) = config_for(players, keywords.get("config"))
    if any(team.name == own for team in config.teams):
        raise InputError(f"{own} is a team; tune one of its bots")
    config = replace(config, on_fault="forfeit", on_start_failure="abort", scoring="duplicate")
    config = BotOptions.read(keywords).apply(invocation.override(config))
    options = next(each.options for each in config.bots if each.name == own)
    parameters = read_parameters(keywords.get("param"), options)
    tuning = Tuning(own, others[0] if others else None, parameters, pairs, confirm)
    config = with_options(config, own, tuning.start)
    return replace(config, name=f"Tuning {config.name}", matches=2 * pairs, tuning=tuning)


def _trials(keyword: str, keywords: Mapping[str, Any], default: int) -> int:
    given = keywords.get(keyword)
    return default if given is None else whole_number(keyword, given, FEWEST_PAIRS, MOST_PAIRS)
