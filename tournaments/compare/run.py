"""Comparing a bot with a donor, part by part. The command `compare` calls this."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack, overload

from msgspec import to_builtins
from msgspec.structs import replace

from twentynine.game.view import PARTS
from twentynine.protocol.errors import InputError
from twentynine.protocol.notes import inform
from twentynine.results.run import Row, Run
from twentynine.results.stats.comparison import Comparison, stored_comparison
from twentynine.results.store.models import Hybrid
from twentynine.results.store.reader import Store
from twentynine.results.text.comparison import render_comparison
from twentynine.results.text.formats import preformatted
from twentynine.tournaments.config.flags import (
    BotOptions,
    OptionKeywords,
    OptionSource,
    options_of,
    with_options,
)
from twentynine.tournaments.config.load import ConfigSource
from twentynine.tournaments.config.model import Config, unused_name
from twentynine.tournaments.config.resolve import Player, config_for
from twentynine.tournaments.ladder import run_format
from twentynine.tournaments.run.events import Workload
from twentynine.tournaments.run.runner import Keywords, Runner, whole_number

DEFAULT_PAIRS = 100
QUICK_EXPERT = {"samples": 32}
"""The options of `expert` as a donor, unless it is given some. At its own it would take hours."""


class ComparisonKeywords(Keywords, OptionKeywords, total=False):
    """The flags of `twentynine compare`, with underscores."""

    config: ConfigSource | None
    pairs: int | None
    donor_option: OptionSource


class ComparisonRun(Run):
    """A comparison's run, with the keys of its JSON as attributes. It shows as its table."""

    def __init__(self, run: Run, result: Comparison) -> None:
        super().__init__(run.folder, run.warnings)
        self.result = result
        self.bot, self.donor, self.out = result.bot, result.donor, result.out
        self.whole = Row(to_builtins(result.whole))
        self.parts = [
            Row(part, examples=[*map(Row, part["examples"])]) for part in to_builtins(result.parts)
        ]

    def __repr__(self) -> str:
        return render_comparison(self.result, "table")

    def _repr_html_(self) -> str:
        return preformatted(repr(self))


@overload
def run_comparison(
    bot: Player,
    donor: Player,
    *,
    dry_run: Literal[False] = False,
    **keywords: Unpack[ComparisonKeywords],
) -> ComparisonRun: ...
@overload
def run_comparison(
    bot: Player, donor: Player, *, dry_run: Literal[True], **keywords: Unpack[ComparisonKeywords]
) -> Workload: ...
def run_comparison(
    bot: Player, donor: Player, *, dry_run: bool = False, **keywords: Unpack[ComparisonKeywords]
) -> ComparisonRun | Workload:
    """Find what `bot` would gain if `donor` made its auction, calls, attack or defence.

    The keywords are the flags of `twentynine compare`, and `progress`. Without `out`, the run's
    folder is temporary.
    """
    with Runner(keywords, ComparisonKeywords, dry_run) as runner:
        given = keywords.get("pairs")
        pairs = DEFAULT_PAIRS if given is None else whole_number("pairs", given, 1, 10**8)
        config, (own, other) = config_for([bot, donor], keywords.get("config"))
        for team in config.teams:
            if team.name in (own, other):
                raise InputError(f"{team.name} is a team; compare one of its bots")
        config = replace(config, on_fault="forfeit", on_start_failure="abort", scoring="duplicate")
        config = _with_options(runner.override(config), other, keywords)
        config = replace(
            config,
            name=f"{own} compared with {other}",
            matches=2 * pairs,
            challengers=(own,),
            hybrids=_hybrids(config, own, other),
        )
        folder = runner.choose_folder()
        run = runner.in_thread(run_format, runner, config)
    if isinstance(run, Workload):
        return run
    with Store.open(folder) as store:
        result = stored_comparison(store, str(folder))
    assert result
    return ComparisonRun(run, result)


def _with_options(config: Config, donor: str, keywords: Mapping[str, Any]) -> Config:
    config = BotOptions.read(keywords).apply(config)
    config = with_options(config, donor, options_of("--donor-option", keywords.get("donor_option")))
    entry = next(bot for bot in config.bots if bot.name == donor)
    if entry.builtin != "expert" or entry.options:
        return config
    inform(
        f"{donor} plays at {QUICK_EXPERT['samples']} samples a move, to save time. "
        "--donor-option think_ms=100 gives its full strength"
    )
    return with_options(config, donor, QUICK_EXPERT)


def _hybrids(config: Config, bot: str, donor: str) -> tuple[Hybrid, ...]:
    taken = {each.name for each in config.bots} | {each.name for each in config.teams}
    return tuple(
        Hybrid(unused_name(f"{bot} with {donor}'s {part}", taken), bot, donor, part)
        for part in PARTS
    )
