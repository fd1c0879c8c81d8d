"""How `greedy` plays its cards."""

from twentynine.bots import DECK, POINTS, STRENGTH, Rules, View, winning_place

ABOVE = {
    card: frozenset(c for c in DECK if c[1] == card[1] and STRENGTH[c] > STRENGTH[card])
    for card in DECK
}
cost = {card: 8 * POINTS[card] + STRENGTH[card] for card in DECK}.__getitem__
"""What it costs to part with a card: its points, then its rank."""

FAT_TRICK = 2
"""The points that make a trick worth asking for trump."""


def choose_card(view: View, legal: tuple[str, ...], rules: Rules, feeds: bool) -> str:
    assert view.trick is not None
    played = view.trick.cards
    if not played:
        return lead(view, legal, gone_cards(view, played))

    trump = view.trump if view.reveal else None
    place = winning_place(played, trump)
    top = played[place]
    is_last = len(played) + 1 == len(view.trick.seats)
    partner_wins = view.trick.seats[place] == (view.seat + 2) % 4
    is_partners = partner_wins and (is_last or ABOVE[top] <= gone_cards(view, played))

    if legal[-1] == "reveal":
        if asks_for_trump(view, played, rules, is_partners):
            return "reveal"
        legal = legal[:-1]
    if is_partners and feeds:
        return feed(legal, view.trump, gone_cards(view, played))
    if is_partners:
        return discard(legal, view.trump)

    if legal[0][1] != played[0][1]:
        ruffs = [c for c in legal if c[1] == trump and (top[1] != trump or c in ABOVE[top])]
        if ruffs:
            return feed(ruffs, None, gone_cards(view, played)) if is_last else ruffs[-1]
        return discard(legal, view.trump)
    if legal[0] in ABOVE[top]:
        gone = gone_cards(view, played)
        if is_last:
            return feed([card for card in legal if card in ABOVE[top]], None, gone)
        # Respect the jack: a nine or an ace goes up only when nothing can top it.
        if ABOVE[legal[0]] <= gone:
            return legal[0]
    return legal[-1]


def gone_cards(view: View, played: list[str]) -> set[str]:
    """The cards that no other seat can still play."""
    cards = view.hand + played
    for trick in view.tricks:
        cards += trick.cards
    return set(cards)


def lead(view: View, legal: tuple[str, ...], gone: set[str]) -> str:
    """Draw trumps from the top, then cash side winners; with neither, get off lead cheaply."""
    assert view.bidder is not None
    side_winners = []
    for card in legal:
        if ABOVE[card] <= gone:
            if card[1] != view.trump:
                side_winners.append(card)
            elif view.bidder % 2 == view.seat % 2:
                return card
    return max(side_winners, key=cost) if side_winners else discard(legal, view.trump)


def asks_for_trump(view: View, played: list[str], rules: Rules, is_partners: bool) -> bool:
    if rules.cancel_unrevealed and len(view.tricks) >= 5:
        return True  # or the deal would count for nothing
    if is_partners:
        return False
    if view.trump is None:
        return sum(map(POINTS.__getitem__, played)) >= FAT_TRICK
    return view.trump_card is not None or any(card[1] == view.trump for card in view.hand)


def feed(cards: tuple[str, ...] | list[str], trump: str | None, gone: set[str]) -> str:
    """For a trick that is ours: the most points among cards that won't win a trick themselves."""
    spare = [card for card in cards if card[1] != trump and not ABOVE[card] <= gone]
    if spare and POINTS[fattest := max(spare, key=cost)]:
        return fattest
    return discard(cards, trump)


def discard(cards: tuple[str, ...] | list[str], trump: str | None) -> str:
    return min([card for card in cards if card[1] != trump] or cards, key=cost)
