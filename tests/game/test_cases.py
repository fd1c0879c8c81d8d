"""Deals from a separate implementation of the rules."""

import json
from pathlib import Path

import msgspec
import pytest

from twentynine.game.deal import Deal
from twentynine.game.rules import resolve_rules

DATA = Path(__file__).parents[1] / "data"


def cases(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


def plain(value):
    return json.loads(msgspec.json.encode(value))


def test_every_legal_list_and_result_agrees():
    all_cases = cases("rule-cases.jsonl")
    assert len(all_cases) == 262
    for line, case in enumerate(all_cases, 1):
        deal = Deal(resolve_rules(case["rules"]), case["dealer"], case["hands"])
        for (seat, action), legal in zip(case["actions"], case["legal"], strict=True):
            assert (deal.turn, list(deal.legal)) == (seat, legal), f"line {line}"
            deal.apply(action)
        assert plain(deal.result) == case["result"], f"line {line}"


@pytest.mark.parametrize(
    "case", cases("view-cases.jsonl"), ids=lambda case: "+".join(case["shows"])
)
def test_every_phase_and_view_agrees(case):
    deal = Deal(resolve_rules(case["rules"]), case["dealer"], case["hands"])
    for (seat, action), turn in zip(case["actions"], case["turns"], strict=True):
        assert {"phase": deal.phase, "view": plain(deal.view(seat))} == turn
        assert deal.view(seat) == deal.live_views[seat]
        deal.apply(action)
    assert [plain(deal.view(seat)) for seat in range(4)] == case["final_views"]
