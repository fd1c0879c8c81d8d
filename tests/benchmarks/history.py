"""Whether `history` finds what is planted among twenty commits, and blames no equal ones.

python tests/benchmarks/history.py [--runs 1000] [--pool 400] [--real 0] [--pairs 400]

Simulated trials have the noise of real ones, between `greedy` and a change to it. `--real` plays
that many histories of each kind with real programs in a git repository.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.changes import bolder, careless, greedy, never_marries
from support.repos import commit, ladder
from support.simulation import holds
from twentynine.bots import house_bot
from twentynine.game.rules import Rules
from twentynine.results.stats.history import DEFAULT_PAIRS, Links, judge
from twentynine.results.stats.scores import Scores, stored_scores
from twentynine.results.stats.sprt import expected_score
from twentynine.results.store.history import Commit, Timeline
from twentynine.results.store.reader import Store
from twentynine.results.text.formats import Figure, render_table
from twentynine.results.text.gate import elo_text
from twentynine.tournaments import run_history, run_match

CHANGES = {
    "never marries": never_marries,
    "2% of cards at random": careless(0.02),
    "level 1": house_bot("greedy", level=1),
    "values hands 2 higher": bolder(lambda view: 2),
}
HUB, HUB_ELO = "opponent", 60
PLANTED = ["lost", "lost", "gained"]
PLACES = [(1, 2, 3), (17, 18, 19), (1, 10, 19), (9, 10, 11)]
"""Half of the runs have them here, next to one another or at the ends, and the rest anywhere."""
WIDEST = 0.29
"""The spread of a trial between bots that differ in most deals."""

BOT = """\
import random
from twentynine.bots import house_bot, run
from twentynine.bots.greedy.bot import best_suit

greedy = house_bot("greedy")

def choose(turn):
    view, luck = turn.view, random.Random(turn.seed + {salt})
    if turn.phase == "play" and luck.random() < {careless}:
        return luck.choice(turn.legal)
    if turn.phase == "bid" and {bolder}:
        points = best_suit(view.hand)[1] + {bolder} - 3 * (view.bidder == (view.seat + 2) % 4)
        return turn.legal[1] if int(turn.legal[1]) <= points else "pass"
    return greedy(turn)

run(choose)
"""


def timeline_of(entrants, against=None, pairs=DEFAULT_PAIRS):
    commits = (Commit(f"{at:07}", "change", name) for at, name in enumerate(entrants))
    return Timeline("mine", against, pairs, tuple(commits))


def play_out(timeline, scores, draw):
    """Add the trials that a history asks for, and return the pairings that got any.

    `draw(name, other, indexes)` gives the scores of `name`.
    """
    played = set()
    while (batch := Links(timeline, scores).next_batch(timeline.pairs)).trials:
        for names in map(tuple, map(sorted, batch.pairings)):
            own = scores.by_pairing.setdefault(names, [])
            own += list(draw(*names, range(len(own), len(own) + batch.trials)))
            played.add(names)
    return played


def simulated(elos, noise, rng, against=False, pairs=DEFAULT_PAIRS):
    """The history of versions with these Elo, whose steps' trials stray by draws from `noise`."""
    names = [f"v{at:03}" for at in range(len(elos))]
    elo = {HUB: HUB_ELO, **dict(zip(names, elos, strict=True))}
    deals = rng.normal(0, 0.15, pairs)  # the luck that all have against the common opponent

    def draw(name, other, indexes):
        luck = rng.choice(noise, len(indexes))
        if against:
            luck = deals[indexes] + luck / 2**0.5
        else:  # versions further apart differ in more deals
            luck *= min((names.index(other) - names.index(name)) ** 0.5, WIDEST / noise.std())
        return (expected_score(elo[name] - elo[other]) + luck).tolist()

    timeline, scores = timeline_of(names, HUB if against else None, pairs), Scores(Rules())
    play_out(timeline, scores, draw)
    return judge(timeline, scores)


def blames(found):
    return any(each.verdict in PLANTED for each in found.commits)


def rates(noise, runs, seed, against=False, pairs=DEFAULT_PAIRS):
    """How often all three are found, an equal commit is blamed, and the last total holds.

    The mean trials over equal commits come last.
    """
    rng, found, held = np.random.default_rng(seed), [], []
    for run in range(runs):
        steps, places = np.zeros(20), sorted(rng.choice(range(1, 20), 3, replace=False))
        places = list(PLACES[run // 2 % len(PLACES)]) if run % 2 else places
        steps[places] = -80, -80, 80
        commits = simulated(steps.cumsum(), noise, rng, against, pairs).commits
        found.append([commits[at].verdict for at in places] == PLANTED)
        held.append(holds(commits[-1].total, -80))
    equal = [simulated([0] * 20, noise, rng, against, pairs) for _ in range(runs)]
    return fmean(found), fmean(map(blames, equal)), fmean(held), fmean(e.trials for e in equal)


def real_noise(change, trials):
    keywords = {"scoring": "duplicate", "matches": 2 * trials, "move_time": None, "workers": 1}
    with Store.open(run_match(change, greedy, seed=29, **keywords).folder) as store:
        [scores] = stored_scores(store).by_pairing.values()
    return np.array(scores) - fmean(scores)


def real_history(places, **keywords):
    """Each commit plays other cards at random. The first flaw is the one that is repaired."""
    first, second, repair = places or (20, 20, 20)
    with tempfile.TemporaryDirectory() as folder:
        for at in range(20):
            flaws = {"careless": 0.02 + 0.1 * (first <= at < repair), "bolder": 2 * (second <= at)}
            files = {"bot.py": BOT.format(salt=at, **flaws), **ladder(command="$PYTHON bot.py")}
            repo = commit(Path(folder), files)
        return run_history("mine", config=repo / "ladder.yaml", rules="standard", **keywords).result


def main(runs, pool, real, pairs, workers):
    rows = []
    for name, change in CHANGES.items() if runs else ():
        noise = real_noise(change, pool)
        for against in False, True:
            *shares, trials = rates(noise, runs, 29, against, pairs)
            figures = [f"{noise.std():.2f}", *(f"{each:.1%}" for each in shares), f"{trials:,.0f}"]
            rows.append([name, "yes" if against else "", *map(Figure, figures)])
            print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    headers = ["noise of", "--against", "spread", "all three found", "equal blamed", "total holds"]
    print(render_table([*headers, "trials"], rows, "markdown"))
    print("\nMarks: all three found in 95% of runs, and an equal commit blamed in at most 5%.")
    for seed in range(real):
        against = "greedy" if seed % 2 else None
        for places in PLACES[(seed + 2) % len(PLACES)], ():
            found = real_history(places, seed=seed, against=against, pairs=pairs, workers=workers)
            verdicts = [
                f"{at} {each.verdict} {elo_text(each.step)}"
                for at, each in enumerate(found.commits)
                if each.verdict in PLANTED
            ]
            print(f"planted {places}, against {against}: {verdicts}, {found.trials:,} trials")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="simulated, for each figure")
    parser.add_argument("--pool", type=int, default=400, help="real trials of each change")
    parser.add_argument("--real", type=int, default=0, help="every second one has --against")
    parser.add_argument("--pairs", type=int, default=DEFAULT_PAIRS)
    parser.add_argument("--workers", type=int, default=1)
    main(**vars(parser.parse_args()))
