"""The records that `export --bot` prints."""

from collections.abc import Iterator

from twentynine.protocol.notes import inform
from twentynine.results.records.model import MatchRecord
from twentynine.results.report.privacy import Censor, own_record
from twentynine.results.store.listing import check_name, find_matches
from twentynine.results.store.reader import Store


def own_records(store: Store, name: str, history: bool) -> Iterator[MatchRecord]:
    """A bot's or team's records, fit to hand to its author. One that was left out may have none."""
    left_out = [each for each in store.info().excluded if each.name == name]
    if left_out:
        inform(f"{name} was left out: {left_out[0].reason}")
    else:
        check_name(store, name, history)
    censor = Censor(store)
    own = (store.summary(each.match) for each in find_matches(store, [name], history=history))
    yield from (own_record(record, name, censor) for record in store.records_of(own))
