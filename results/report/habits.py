"""The habits that `review` saved, by the version that has them, and their examples."""

from collections.abc import Iterable
from typing import NamedTuple

from twentynine.results.report.selection import in_turn
from twentynine.results.review.model import BotHabits, Example, saved_habits
from twentynine.results.store.models import Key
from twentynine.results.store.reader import Store


class Lesson(NamedTuple):
    """An example to show on the table, with its habit's sentence and rank, from 1."""

    example: Example
    text: str
    rank: int


def habits_by_version(store: Store) -> dict[Key, BotHabits]:
    return {
        (bot.name, bot.version): review
        for review in saved_habits(store).values()
        for match in review.matches[:1]
        for side in store.pairing(store.summary(match).pairing).sides
        for bot in side.bots
        if bot.name == review.name
    }


def lessons_of(reviews: Iterable[BotHabits | None]) -> list[Lesson]:
    """Every example, taking each bot and each of its habits in turn."""
    habits = in_turn(enumerate(review.habits, 1) for review in reviews if review)
    groups = ([Lesson(each, habit.text, rank) for each in habit.examples] for rank, habit in habits)
    return list(in_turn(groups))
