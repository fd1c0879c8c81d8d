"""The Python bot kit. The names in `__all__` are public, and stay."""

from typing import TYPE_CHECKING, Any

from twentynine.bots.kit.bot import Bot, Turn
from twentynine.bots.kit.wire import run
from twentynine.game.cards import DECK, POINTS, RANKS, STRENGTH, SUITS
from twentynine.game.rules import Rules, resolve_rules
from twentynine.game.tricks import winning_place
from twentynine.game.view import Result, View

if TYPE_CHECKING:
    from twentynine.bots.house import house_bot
    from twentynine.bots.kit.extras import advise, batch_env, env, gym_env, solve
    from twentynine.bots.learn.actions import ACTIONS, ENCODING
    from twentynine.bots.learn.encoding import action_mask, encode, suit_swaps
    from twentynine.game.deal import Deal, IllegalAction
    from twentynine.game.sampling import sample_deal

__all__ = [
    "ACTIONS",
    "DECK",
    "ENCODING",
    "POINTS",
    "RANKS",
    "STRENGTH",
    "SUITS",
    "Bot",
    "Deal",
    "IllegalAction",
    "Result",
    "Rules",
    "Turn",
    "View",
    "action_mask",
    "advise",
    "batch_env",
    "encode",
    "env",
    "gym_env",
    "house_bot",
    "resolve_rules",
    "run",
    "sample_deal",
    "solve",
    "suit_swaps",
    "winning_place",
]

# These are imported on first use, so that a bot without search starts sooner.
_MODULES = {
    "ACTIONS": "bots.learn.actions",
    "ENCODING": "bots.learn.actions",
    "Deal": "game.deal",
    "IllegalAction": "game.deal",
    "action_mask": "bots.learn.encoding",
    "advise": "bots.kit.extras",
    "batch_env": "bots.kit.extras",
    "encode": "bots.learn.encoding",
    "env": "bots.kit.extras",
    "gym_env": "bots.kit.extras",
    "house_bot": "bots.house",
    "sample_deal": "game.sampling",
    "solve": "bots.kit.extras",
    "suit_swaps": "bots.learn.encoding",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"twentynine.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
