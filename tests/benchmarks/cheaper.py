"""What two ways of asking fewer decisions would save a gate under duplicate scoring.

python tests/benchmarks/cheaper.py [--trials 400] [--series 40]

A series gates each change once, in random order, on the same trials, drawn from those played.
- Kept answers: the baseline isn't asked in a seat's deal if an earlier gate sent it all the same
  requests. After a miss it is sent them all, as it may keep notes. The first gate isn't counted.
- Sampled deals: after `WARM_UP` trials, and until the bots differ in play, only `SHARE` of the
  deals whose bids and calls agreed are finished: in the shadow, or at both tables. For both, a
  perfect stand-in is taken to give the real match its results at no cost.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import geometric_mean

import numpy as np
from msgspec.msgpack import encode

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.changes import bolder, careless, greedy, never_doubles, never_marries
from twentynine.bots import house_bot
from twentynine.results.replay.walk import walk_deals
from twentynine.results.stats.duplicate import TrialScorer
from twentynine.results.stats.sprt import Hypotheses, add_score, llr
from twentynine.results.store.reader import Store
from twentynine.results.text.formats import Figure, render_table
from twentynine.tournaments import run_gate

SHARE = 0.1
WARM_UP = 51
"""The trials after which equal bots pass. To sample sooner is to pass more bots with rare flaws."""
CHANGES = {
    "none": greedy,
    "values each hand 0.3 higher": bolder(lambda view: 0.3),
    "values each hand 1 higher": bolder(lambda view: 1),
    "never doubles": never_doubles,
    "plays 2% of its cards at random": careless(0.02),
    "plays at level 1": house_bot("greedy", level=1),
    "never declares a marriage": never_marries,
    "faults in one match of ten": lambda t: greedy(t) if t.phase != "play" or t.seed % 2500 else "",
}
ENDLESS = {"elo0": 0, "elo1": 0.001, "max_faults": "none", "move_time": None, "seed": 29}


def deals_of(record, requests):
    """Each deal's actions before play, and its decisions in play. Notes the baseline's requests."""
    for deal in walk_deals(record):
        opening, in_play, views = [], 0, defaultdict(list)
        for turn in deal.turns():
            if turn.phase in ("play", "marriage"):
                in_play += turn.chosen
            elif turn.chosen:
                opening.append(turn.action)
            if turn.chosen and record.seats[turn.seat] != "mine":
                views[turn.seat].append((turn.phase, encode(deal.state.live_views[turn.seat])))
        requests |= {hash(tuple(sent)): len(sent) for sent in views.values()}
        yield opening, in_play


def trials_of(bot, count):
    def mine(turn):  # the cards are drawn by the bots' names
        return bot(turn)

    gate = run_gate(mine, greedy, scoring="duplicate", max_pairs=count, workers=1, **ENDLESS)
    with Store.open(gate.folder) as store:
        scorer = TrialScorer(store.info().rules)
        for trial in store.pairs():
            requests, values = {}, scorer.score(trial, int(gate.baseline < gate.candidate)).deals
            real, shadow = ([*deals_of(store.record(t.match), requests)] for t in trial.tables)
            asked = sum(len(opening) + in_play for opening, in_play in real + shadow)
            deals = enumerate(zip(values, real, shadow, strict=False), 1)
            agreed = [
                (value, number in trial.tables[1].differing, one[1], other[1])
                for number, (value, one, other) in deals
                if one[0] == other[0]
            ]
            yield 0.5 + sum(values), asked, agreed, requests, trial.has_faults


def gate(trials, order, rng, share):
    """Yields each trial's requests, and its decisions: all, and with one or both tables sampled."""
    test, counts, has_differed = Hypotheses(), {}, False
    for played, index in enumerate(order):
        score, asked, agreed, requests, has_faults = trials[index]
        costs = np.full(3, asked)
        for value, differs, real, shadow in () if has_differed else agreed:
            chance = 1 if has_differed or played < WARM_UP else share
            if rng.random() < chance:
                score += value / chance - value
                has_differed |= differs
            else:
                score -= value
                costs -= (0, shadow, real + shadow)
        yield requests, costs
        add_score(counts, score)
        if has_faults or test.verdict(llr(counts, test.elo0, test.elo1)) != "inconclusive":
            return


def main(trials, series):
    played = {name: [*trials_of(bot, trials)] for name, bot in CHANGES.items()}
    rng, totals = Random(29), {name: np.zeros((2, 3)) for name in CHANGES}  # before, and after
    for _ in range(series):
        order, kept = rng.choices(range(trials), k=min(5000, 20 * trials)), defaultdict(set)
        for place, name in enumerate(rng.sample([*CHANGES], len(CHANGES))):
            for at, (requests, (asked, *_)) in enumerate(gate(played[name], order, rng, 1)):
                known = sum(requests[key] for key in kept[at] & requests.keys())
                totals[name][:, 0] += (asked, asked - known) if place else 0
                totals[name][0, 1:] += asked
                kept[at].update(requests)
            totals[name][1, 1:] += sum(c[1:] for _, c in gate(played[name], order, rng, SHARE))
    saved = {name: (before + 1) / (after + 1) for name, (before, after) in totals.items()}
    saved["geometric mean"] = [*map(geometric_mean, zip(*saved.values(), strict=True))]
    rows = [[name, *(Figure(f"{each:.2f} ×") for each in row)] for name, row in saved.items()]
    headers = ["change", "kept answers", "shadow sampled", "both tables sampled"]
    print(render_table(headers, rows, "markdown"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400, help="played for each change")
    parser.add_argument("--series", type=int, default=40)
    main(**vars(parser.parse_args()))
