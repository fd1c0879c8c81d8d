"""A gate's own keywords, checked."""

from collections.abc import Mapping
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

from twentynine.protocol.errors import InputError
from twentynine.results.stats.sprt import Hypotheses
from twentynine.results.store.models import Scoring
from twentynine.tournaments.config.flags import BotOptions, OptionKeywords, ShardKeyword
from twentynine.tournaments.config.load import ConfigSource
from twentynine.tournaments.run.invocation import Keywords, path_of, refusal, whole_number

DEFAULT_MAX_PAIRS = 5000


class GateKeywords(Keywords, OptionKeywords, total=False):
    """The flags of `twentynine gate`, with underscores."""

    baseline_ref: str | None
    baseline_config: Literal["ref", "today"] | None
    allow_broken_baseline: bool
    config: ConfigSource | None
    elo0: float
    elo1: float
    alpha: float
    beta: float
    scoring: Scoring | None
    max_pairs: int
    on_inconclusive: Literal["pass", "fail"] | None
    max_faults: int | None
    forgive_lone_timeout: bool
    require_difference: bool
    junit: str | PathLike[str] | None
    shard: ShardKeyword


class GateOptions(NamedTuple):
    test: Hypotheses
    scoring: Scoring
    max_pairs: int
    max_faults: int | None
    on_inconclusive: str | None
    require_difference: bool
    junit: Path | None
    bot_options: BotOptions
    baseline_config: Literal["ref", "today"] | None
    allow_broken_baseline: bool
    forgive_lone_timeout: bool
    shard: ShardKeyword


def read_options(keywords: Mapping[str, Any]) -> GateOptions:
    """Raises InputError for a bad value. None stands for the default."""
    given = {key: value for key, value in keywords.items() if value is not None}
    elos = {key: _elo(key, given[key]) for key in ("elo0", "elo1") if key in given}
    chances = {key: _chance(key, given[key]) for key in ("alpha", "beta") if key in given}
    test = Hypotheses(**elos, **chances)
    if test.elo1 - test.elo0 < 0.001:
        raise InputError(f"--elo0 ({test.elo0:g}) must be below --elo1 ({test.elo1:g})")
    if given.get("on_inconclusive", "pass") not in ("pass", "fail"):
        raise refusal("on_inconclusive", given["on_inconclusive"], "pass or fail")
    if given.get("scoring", "matches") not in ("matches", "duplicate"):
        raise refusal("scoring", given["scoring"], "matches or duplicate")
    if given.get("baseline_config", "ref") not in ("ref", "today"):
        raise refusal("baseline_config", given["baseline_config"], "ref or today")
    for key in "baseline_config", "allow_broken_baseline":
        if given.get(key) and "baseline_ref" not in given:
            raise InputError(f"--{key.replace('_', '-')} goes only with --baseline-ref")
    return GateOptions(
        test,
        given.get("scoring", "matches"),
        whole_number("max_pairs", given.get("max_pairs", DEFAULT_MAX_PAIRS), 1, 10**8),
        whole_number("max_faults", given["max_faults"], 0, 10**9)
        if "max_faults" in given
        else None,
        given.get("on_inconclusive"),
        bool(given.get("require_difference")),
        path_of("junit", given["junit"]) if "junit" in given else None,
        BotOptions.read(given),
        given.get("baseline_config"),
        bool(given.get("allow_broken_baseline")),
        bool(given.get("forgive_lone_timeout")),
        given.get("shard"),
    )


def _elo(key: str, value: object) -> float:
    if not isinstance(value, Real) or not -1000 <= float(value) <= 1000:
        raise refusal(key, value, "a number from -1000 to 1000")
    return float(value)


def _chance(key: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 0.5:
        raise refusal(key, value, "a number above 0 and below 0.5")
    return float(value)
