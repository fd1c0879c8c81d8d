import pytest

from twentynine.results.stats.ratings import rate
from twentynine.results.stats.rows import Standing
from twentynine.results.stats.standings import lead_of


def rows(counts, anchor=None):
    blank = dict.fromkeys(Standing.__struct_fields__)
    return [
        Standing(**blank | {"name": name, "elo": each.elo, "low": each.low, "high": each.high})
        for name, each in rate(["a", "b"], [("a", "b", counts)], anchor).items()
    ]


@pytest.mark.parametrize("counts", [(2, 0, 10, 0, 30), (30, 1, 9, 0, 25), (0, 0, 0, 0, 20)])
def test_the_lead_is_the_rating_over_an_anchor_at_zero(counts):
    lead = lead_of(rows(counts))
    [anchored, _] = over_anchor = rows(counts, (lead.over, 0))
    wanted = pytest.approx((anchored.elo, anchored.low, anchored.high), abs=0.01)
    for found in lead, lead_of(over_anchor), lead_of(rows(counts, (lead.name, 7))):
        assert (found.elo, found.low, found.high) == wanted


def test_there_is_no_lead_before_the_two_have_met():
    assert lead_of(rows((0, 0, 0, 0, 0))) is None
