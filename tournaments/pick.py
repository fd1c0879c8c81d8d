"""Picking the best of several bots. The command `pick` calls this."""

from functools import partial
from typing import Literal, Unpack, overload

from msgspec.structs import replace

from twentynine.protocol.errors import InputError
from twentynine.protocol.notes import inform
from twentynine.protocol.text import counted
from twentynine.results.run import ResultRun, Row
from twentynine.results.stats.pick import PickResult, Race, series_of
from twentynine.results.stats.scores import Scores
from twentynine.results.store.pick import DEFAULT_MARGIN, Picking
from twentynine.tournaments.config.flags import OptionSource, options_of, with_options
from twentynine.tournaments.config.load import ConfigSource
from twentynine.tournaments.ladder import run_format
from twentynine.tournaments.pairing.format import AdaptiveFormat, Round
from twentynine.tournaments.run.events import Workload
from twentynine.tournaments.run.naming import Player, config_for
from twentynine.tournaments.run.runner import Keywords, Runner, refusal, whole_number


class PickKeywords(Keywords, total=False):
    """The flags of `twentynine pick`, with underscores."""

    config: ConfigSource | None
    against: Player | None
    margin: float
    max_pairs: int | None
    both_option: OptionSource


class PickRun(ResultRun):
    """A pick's run, with the keys of its JSON as attributes. It shows as its table."""

    result: PickResult

    @property
    def bots(self) -> list[Row]:  # type: ignore[override]
        """Each bot's lead and trials. This key of the JSON hides the method of `Run`."""
        return list(self.__getattr__("bots"))


@overload
def run_pick(
    *bots: Player, dry_run: Literal[False] = False, **keywords: Unpack[PickKeywords]
) -> PickRun: ...
@overload
def run_pick(
    *bots: Player, dry_run: Literal[True], **keywords: Unpack[PickKeywords]
) -> Workload: ...
def run_pick(
    *bots: Player, dry_run: bool = False, **keywords: Unpack[PickKeywords]
) -> PickRun | Workload:
    """Find the best of these bots, dropping each of the others as soon as it is out of the running.

    The keywords are the flags of `twentynine pick`, and `progress`. Without `out`, the run's
    folder is temporary.
    """
    with Runner(keywords, PickKeywords, dry_run) as runner:
        if len(bots) < 2:
            raise InputError("pick needs two bots or more, such as mine@main mine@my-branch")
        margin = keywords.get("margin", DEFAULT_MARGIN)
        most, against = keywords.get("max_pairs"), keywords.get("against")
        if not isinstance(margin, int | float) or not 0 <= margin <= 1000:
            raise refusal("margin", margin, "a number of Elo from 0 to 1,000")
        players = bots if against is None else (*bots, against)
        config, names = config_for(players, keywords.get("config"))
        terms = Picking(
            tuple(names[: len(bots)]),
            None if against is None else names[-1],
            float(margin),
            None if most is None else whole_number("max_pairs", most, 1, 10**8),
        )
        config = replace(config, on_fault="forfeit", on_start_failure="abort", scoring="duplicate")
        options = options_of("--both-option", keywords.get("both_option"))
        for name in terms.bots:
            config = with_options(config, name, options)
        title = f"the best of {len(bots)} bots"
        config = replace(runner.override(config), name=title, hub=terms.opponent, pick=terms)
        folder = runner.choose_folder()
        format = AdaptiveFormat(Scores(config.rules), partial(_next_round, Race(terms)))
        run = runner.in_thread(run_format, runner, config, format)
    return run if isinstance(run, Workload) else PickRun.of(run, folder)


def _next_round(race: Race, scores: Scores) -> Round | None:
    for name in race.advance(series_of(race.terms, scores)):
        inform(f"{name} was dropped after {counted(race.dropped[name], 'trial')}.")
    if race.goal == race.trials:
        return None
    opponent = race.terms.opponent
    pairings = [(name, opponent) for name in race.playing if name != opponent]
    return Round(pairings, race.goal - race.trials, pairs_ahead=len(pairings) * race.trials_ahead)
