"""The kit's functions that need NumPy, PettingZoo or Numba, which they import only when called."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from twentynine.bots.kit.bot import Turn
from twentynine.game.rules import Rules, resolve_rules
from twentynine.protocol.errors import MissingExtra

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from pettingzoo import AECEnv

    from twentynine.bots.learn.environment import Episode, Player
    from twentynine.game.deal import Deal


def encode(turn: Turn) -> "NDArray[np.float32]":
    """The turn as numbers from −1 to 1, with seats counted from the one that is to act."""
    from twentynine.bots.learn.encoding import observation

    return observation(turn.view, turn.phase, turn.rules)


def action_mask(turn: Turn) -> "NDArray[np.int8]":
    """For each of `ACTIONS`, 1 if it is legal in this turn, or else 0."""
    from twentynine.bots.learn.encoding import mask_of

    return mask_of(turn.legal)


def suit_swaps() -> "list[tuple[NDArray[np.intp], NDArray[np.intp]]]":
    """The 24 ways to rename the suits, which the rules treat alike, each as `(columns, actions)`.

    `observations[:, columns]` and `actions[action_indices]` are the same decisions, renamed.
    """
    from twentynine.bots.learn.encoding import renamings

    return renamings()


def env(
    rules: Rules | str | Mapping[str, Any] = "standard",
    episode: "Episode" = "deal",
    bots: Mapping[int, "Player"] | None = None,
    render_mode: str | None = None,
) -> "AECEnv":
    """A PettingZoo AEC environment, in which an episode is a deal or a match.

    `bots` fills seats, as in `{1: "greedy", 3: "greedy"}`. It needs the extra `[learn]`.
    """
    try:
        from pettingzoo.utils import OrderEnforcingWrapper

        from twentynine.bots.learn.environment import Environment
    except ImportError as error:
        raise MissingExtra.of("env", f"PettingZoo ({error})", "learn") from None
    rules = rules if isinstance(rules, Rules) else resolve_rules(rules)
    return OrderEnforcingWrapper(Environment(rules, episode, bots or {}, render_mode))


def solve(deal: "Deal") -> Literal["made", "failed", "cancelled"]:
    """How a deal in play ends if all four seats see every card and play perfectly.

    It needs the extra `[expert]`, and compiles on first use. Raises ValueError before play begins.
    """
    try:
        from twentynine.game.solver.solver import outcome
    except ImportError as error:
        raise MissingExtra.of("the solver", f"Numba ({error})", "expert") from None
    return outcome(deal)
