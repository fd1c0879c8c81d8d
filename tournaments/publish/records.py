"""The records that `export` prints."""

from collections.abc import Iterator

from twentynine.protocol.notes import inform
from twentynine.results.records.model import MatchRecord
from twentynine.results.report.privacy import Censor
from twentynine.results.store.listing import check_name, find_matches
from twentynine.results.store.reader import Store


def published_records(
    store: Store, censor: Censor, name: str | None, history: bool
) -> Iterator[MatchRecord]:
    """All the records, or a bot's or team's own. One that was left out may have none."""
    summaries = store.summaries(history)
    if name is not None:
        if left_out := [each for each in store.info().excluded if each.name == name]:
            inform(f"{name} was left out: {left_out[0].reason}")
        else:
            check_name(store, name, history)
        own = find_matches(store, [name], history=history)
        summaries = (store.summary(each.match) for each in own)
    yield from (censor.record(record, name) for record in map(store.record_of, summaries))
