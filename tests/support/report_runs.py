"""Small stores with the awkward things that a report must show."""

import json
import re
import zlib
from base64 import b64decode

from support.big_store import STANDARD, entrant, numbered, play_pair, run_info
from twentynine.bots import random_bot
from twentynine.bots.greedy.bot import Greedy
from twentynine.results.report.page import report
from twentynine.results.report.privacy import Censor
from twentynine.results.report.selection import Wanted
from twentynine.results.store.reader import Store
from twentynine.results.store.writer import StoreWriter

PHONE = {"viewport": {"width": 390, "height": 720}, "is_mobile": True, "has_touch": True}

greedy = Greedy().act
careless = random_bot.act


def reckless(turn):
    """Makes every kind of call often."""
    if turn.phase in ("play", "trump"):
        return turn.random.choice(turn.legal)
    chance = {"single_hand": 0.04, "marriage": 0.4}.get(turn.phase, 0.25)
    return turn.legal[turn.random.random() < chance]


def add_pairs(folder, acts, pairings, pairs=1, rules=STANDARD, versions=None, **info):
    """Enter the bots in `acts`, retiring others, and play what each pairing of two names lacks."""
    entrants = {name: entrant(name, (versions or {}).get(name, "0" * 16)) for name in acts}
    folder.mkdir(exist_ok=True)
    with StoreWriter.create(folder) as writer:
        terms = run_info(rules, **{"name": "Club ladder"} | info)
        writer.set_info(terms)
        writer.enter(list(entrants.values()))
        ids = writer.plan([(entrants[a], entrants[b]) for a, b in pairings], pairs or 1)
        writer.commit()
        for pairing, names in zip(ids, pairings, strict=True):
            for pair, index in list(writer.missing(pairing, pairs)):
                sides = [acts[name] for name in names]
                key = f"{pair} {rules}".encode()
                if terms.secret_seed:  # the report works out the requests' seeds from it
                    key = terms.pair_key(*(entrants[name] for name in names), index)
                played = play_pair(sides, rules, key, info.get("on_fault", "forfeit"))
                writer.add_pairs([numbered(played, pair, pairing, index, names)])
    return folder


def page_of(folder, history=False, bot_output=False, **wanted):
    with Store.open(folder) as store:
        return report(store, Censor(store, bot_output), Wanted(**wanted), history).html


def replays_in(page):
    """Unpacked, by match number."""
    return {
        2 * int(pair) - 1 + half: match
        for pair, text in re.findall(r'data-pair="(\d+)">([^<]*)<', page)
        for half, match in enumerate(json.loads(zlib.decompress(b64decode(text))))
    }


def unpacked_blocks(page):
    """The text of all that a page has packed."""
    blocks = re.findall(r'<script type="text/plain"[^>]*>([^<]*)<', page)
    return "".join(zlib.decompress(b64decode(block)).decode() for block in blocks)
