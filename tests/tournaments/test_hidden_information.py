"""The protocol's four promises."""

import json
from collections import Counter
from random import Random

import pytest
from msgspec.structs import replace

from support.bots import tiny
from support.command import records, twentynine, write_ladder
from support.selfplay import any_rules, dealt, random_action
from twentynine.game.deal import Deal
from twentynine.game.scoring import marriage_holder
from twentynine.game.shuffle import request_seeds
from twentynine.protocol.launch import Limits
from twentynine.protocol.messages import Act
from twentynine.protocol.wire import encode_line
from twentynine.tournaments import referee


class Scripted:
    """Plays from a list, and notes the bytes that it is sent beside the public actions by then."""

    name, limits = "scripted", Limits()

    def __init__(self, script):
        self.script, self.sent = script, []

    def start(self):
        pass

    def ask(self, phase, legal, seed, time, view):
        action, public = self.script.pop(0)
        self.sent.append((public, encode_line(Act(len(self.sent), phase, legal, seed, time, view))))
        return action, 0, None

    def tell(self, notice):
        self.sent.append((None, encode_line(notice)))


def is_secret(phase, action):
    return (phase, action) == ("marriage", "pass")


def sent_to(seat, deal, monkeypatch):
    again, script, public = Deal(deal.rules, 3, deal.dealt), [], 0
    for _, action in deal.actions:
        if len(again.legal) > 1:
            script.append((action, public))
        public += not is_secret(again.phase, action)
        again.apply(action)
    monkeypatch.setattr(referee, "_cards_and_seeds", lambda *key: (deal.dealt, request_seeds(*key)))
    seats = [Scripted(script) for _ in range(4)]
    referee.Referee(deal.rules, b"key", seats, "forfeit").play()
    return seats[seat].sent


def redealt(deal, public, seat, random):
    """A deal with the same public actions that differs where the seat can't see, or None."""
    view = deal.view(seat)
    seen = {view.trump_card, *view.hand}
    seen.update(card for trick in [*view.tricks, view.trick] if trick for card in trick.cards)
    cards = [card for hand in deal.dealt for card in hand]
    unseen = [place for place, card in enumerate(cards) if card not in seen]
    if len(unseen) < 2:
        return None
    for _ in range(random.choice([1, 2, 20])):
        a, b = random.sample(unseen, 2)
        if (
            view.reveal
            and (king := f"K{deal.trump}") in set(cards) - seen
            and random.random() < 0.5
        ):
            a = cards.index(king)  # to make or break a marriage
        cards[a], cards[b] = cards[b], cards[a]
    twin = Deal(deal.rules, 3, [cards[start : start + 8] for start in range(0, 32, 8)])
    for actor, phase, action in public:
        while twin.phase == "marriage" and phase != "marriage" and twin.legal:
            twin.apply("pass")
        if phase == "trump" and actor != seat and action != "seventh" and not view.reveal:
            action = random.choice([choice for choice in twin.legal if choice != "seventh"])
        if (twin.turn, twin.phase) != (actor, phase) or action not in twin.legal:
            return None
        twin.apply(action)
    reasons = {result and result.reason for result in (deal.result, twin.result)}
    return twin if len(reasons) == 1 and bool(deal.result) == bool(twin.result) else None


def test_redealing_what_a_seat_cannot_see_leaves_its_bytes_unchanged(monkeypatch):
    random, varied = Random(29), Counter()
    for _ in range(2500):
        deal = Deal(replace(any_rules(random), max_deals=1), 3, dealt(random))
        seat, public = random.randrange(4), []
        turns = random.choice([random.randrange(60), random.randrange(22, 36)])
        while deal.legal and len(public) < turns:
            action = random_action(deal, random)
            if not is_secret(deal.phase, action):
                public.append((deal.turn, deal.phase, action))
            deal.apply(action)
        tries = (redealt(deal, public, seat, random) for _ in range(8))
        if not (twin := next(filter(None, tries), None)):
            continue
        varied["hands"] += 1
        varied["trump"] += twin.trump != deal.trump
        if deal.view(0).reveal:
            holders = {marriage_holder(each.hands, deal.trump) for each in (deal, twin)}
            varied["marriage"] += len(holders) > 1
        was_over = bool(deal.result)
        varied["ended"] += was_over
        sent = []
        for each in deal, twin:
            while each.legal:
                each.apply("pass" if each.phase == "marriage" else each.legal[-1])
            lines = sent_to(seat, each, monkeypatch)
            so_far = [line for at, line in lines if at is not None and at < len(public)]
            sent.append([line for _, line in lines] if was_over else so_far)
        assert sent[0] == sent[1]
    assert min(varied[key] for key in ("hands", "trump", "marriage", "ended")) >= 10, varied


@pytest.mark.slow
def test_no_process_changes_seat_or_sees_a_deal_twice_or_the_seed(tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    seed = "a-seed-that-only-the-referee-knows"
    bots = [tiny("recorder", notes, name=name) for name in ("ann", "bob", "cat")]
    ladder = write_ladder(tmp_path, bots, matches=6, rules={"max_deals": 4}, seed=None)
    twentynine("run", ladder, "--seed", seed, "--workers", 2)

    deals_seen, seeds_by_hand = 0, {}
    for path in notes.iterdir():
        assert seed not in path.read_text()
        _, hello, *rest = map(json.loads, path.read_text().splitlines())
        assert {m["view"]["seat"] for m in rest if "view" in m} <= {hello["seat"]}
        assert [m["id"] for m in rest if "id" in m] == list(
            range(2, 2 + sum("id" in m for m in rest))
        )
        ends = [str(m["view"]["tricks"]) for m in rest if m["type"] == "deal_end"]
        assert len(set(ends)) == len(ends)
        assert not rest or rest[-1]["type"] == "match_end"
        deals_seen += len(ends)
        for m in rest:
            if m["type"] == "act":
                seeds_by_hand.setdefault(str(m["view"]), []).append(m["seed"])
    assert deals_seen == 4 * sum(len(record["deals"]) for record in records(ladder))
    # These bots play alike, so each request comes up in both halves, with the same seed.
    assert all(len(seeds) == 2 and len(set(seeds)) == 1 for seeds in seeds_by_hand.values())
