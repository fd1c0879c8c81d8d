"""The kit's functions that need PettingZoo or Numba, which they import only when called."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

from twentynine.bots.kit.bot import Bot, Turn
from twentynine.game.deal import Deal
from twentynine.game.rules import Rules, resolve_rules
from twentynine.game.solver import JitDisabled
from twentynine.protocol.errors import InputError, MissingExtra

if TYPE_CHECKING:
    from pettingzoo import AECEnv

    from twentynine.bots.learn.batch import BatchEnvironment
    from twentynine.bots.learn.environment import SeatEnvironment
else:
    AECEnv = BatchEnvironment = SeatEnvironment = Any  # `get_type_hints` needs no extra

Episode = Literal["deal", "match"]
Player = str | Bot | Callable[[Turn], str | int]
"""A house bot's name, a `Bot`, or a function of a `Turn`."""


def env(
    rules: Rules | str | Mapping[str, Any] = "standard",
    episode: Episode = "deal",
    bots: Mapping[int, Player] | None = None,
    render_mode: str | None = None,
) -> AECEnv:
    """A PettingZoo AEC environment, in which an episode is a deal or a match.

    `bots` fills seats, as in `{1: "greedy", 3: "greedy"}`. It needs the extra `[learn]`.
    """
    with _needing_pettingzoo("env"):
        from pettingzoo.utils import OrderEnforcingWrapper

        from twentynine.bots.learn.environment import Environment
    return OrderEnforcingWrapper(Environment(_resolved(rules), episode, bots or {}, render_mode))


def gym_env(
    rules: Rules | str | Mapping[str, Any] = "standard",
    episode: Episode = "deal",
    bots: Mapping[int, Player] | None = None,
) -> SeatEnvironment:
    """One seat as a Gymnasium environment, with `action_masks()`. It needs the extra `[learn]`.

    The seat is the lowest that `bots` leaves free, and `greedy` takes any other.
    """
    with _needing_pettingzoo("gym_env"):
        from twentynine.bots.learn.environment import SeatEnvironment
    return SeatEnvironment(_resolved(rules), episode, bots or {})


def batch_env(
    n: int, rules: Rules | str | Mapping[str, Any] = "standard", seed: int | None = None
) -> BatchEnvironment:
    """`n` deals that `reset()` and `step(actions)` play at once. A finished deal starts anew.

    It needs the extra `[expert]`, and compiles on first use.
    """
    with needing_numba("batch_env"):
        from twentynine.bots.learn.batch import BatchEnvironment
    return BatchEnvironment(n, _resolved(rules), seed)


def solve(deal: Deal) -> Literal["made", "failed", "cancelled"]:
    """How a deal in play ends if all four seats see every card and play perfectly.

    It needs the extra `[expert]`, and compiles on first use. Raises ValueError before play begins.
    """
    with needing_numba("the solver"):
        from twentynine.game.solver.solver import outcome
    return outcome(deal)


def advise(turn: Turn, samples: int = 48) -> dict[str, float]:
    """What each legal action is worth to the seat's team in game points, by `expert`'s estimate.

    It plays out `samples` deals that fit the seat's view, so equal views get equal values. It needs
    the extra `[expert]`, and compiles on first use.
    """
    if isinstance(samples, bool) or not isinstance(samples, Integral) or samples < 1:
        raise ValueError(f"samples can't be {samples!r:.60}; it takes a whole number, such as 48")
    with needing_numba("advise"):
        from twentynine.bots.expert.advice import advice
    return dict(zip(turn.legal, advice(turn, int(samples))[0], strict=True))


def _resolved(rules: Rules | str | Mapping[str, Any]) -> Rules:
    return rules if isinstance(rules, Rules) else resolve_rules(rules)


@contextmanager
def _needing(package: str, extra: str, what: str) -> Iterator[None]:
    """Give the remedy if the block can't import the package, or can't compile."""
    try:
        yield
    except ImportError as error:
        raise MissingExtra.of(what, f"{package} ({error})", extra) from None
    except JitDisabled as error:
        raise InputError(str(error)) from None


needing_numba = partial(_needing, "Numba", "expert")
_needing_pettingzoo = partial(_needing, "PettingZoo", "learn")
