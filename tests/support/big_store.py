"""Real stores, filled without starting a process: a few refereed pairs stand in for many.

    fill(folder, matches=100_000, bots=50)

Every record passes `verify`, but its cards are not those that the run's seed would deal.
"""

from itertools import combinations, islice
from random import Random

from msgspec.structs import replace

from twentynine.bots import Turn, random_bot
from twentynine.bots.greedy.bot import Greedy
from twentynine.game.rules import Rules
from twentynine.protocol.faults import BotFault, Evidence
from twentynine.protocol.launch import Limits
from twentynine.results.stats.bot_stats import BotStats, tally
from twentynine.results.stats.sprt import expected_score
from twentynine.results.store.codec import pack
from twentynine.results.store.models import (
    BotVersion,
    Entrant,
    MatchSummary,
    PairSummary,
    PlayedPair,
    RunInfo,
)
from twentynine.results.store.writer import StoreWriter
from twentynine.tournaments.referee import Referee

STANDARD = Rules()


class FunctionSeat:
    """`act` takes a `Turn`, and returns an action or an action with its `info` as JSON."""

    name = ""
    limits = Limits()

    def __init__(self, act, rules):
        self.act, self.rules = act, rules

    def start(self):
        pass

    def tell(self, notice):
        pass

    def ask(self, phase, legal, seed, time, view):
        answer = self.act(Turn(phase, legal, view, self.rules, seed))
        action, info = answer if isinstance(answer, tuple) else (answer, None)
        return action, int(2 ** (6 + seed % 97 / 40 + seed % 89 / 40)), info


def entrant(name, version="0123456789abcdef"):
    return Entrant(name, version, (BotVersion(name, version),) * 2)


def run_info(rules=STANDARD, **more):
    info = RunInfo("Big ladder", "ladder", rules, "29", False, "forfeit", Limits(), False)
    return replace(info, **{"env_masked": True, "logs_masked": True} | more)


def play_pair(acts, rules, key, on_fault="forfeit"):
    """A played pair with no number yet, and with its figures by side, 0 and 1."""
    figures, halves, matches = {0: BotStats(), 1: BotStats()}, [], []
    for sides in (0, 1, 0, 1), (1, 0, 1, 0):
        referee = Referee(rules, key, [FunctionSeat(acts[s], rules) for s in sides], on_fault)
        referee.play()
        match, columns, faults = referee.match, referee.columns, referee.faults
        tally([figures[side] for side in sides], columns, faults)
        halves.append(columns)
        deals = len(columns.dealers)
        matches.append(
            MatchSummary(0, 0, 0, match.score, match.winner, match.end, deals, faults, (2,) * 4)
        )
    points = sum(1 if m.winner is None else 2 * (m.winner == at) for at, m in enumerate(matches))
    return PlayedPair(PairSummary(0, 0, 0, points, True, tuple(matches)), pack(halves), figures)


def numbered(played, pair, pairing, index, names):
    matches = tuple(
        replace(match, match=2 * pair - 1 + half, pairing=pairing, index=index)
        for half, match in enumerate(played.summary.matches)
    )
    summary = replace(played.summary, pair=pair, pairing=pairing, index=index, matches=matches)
    return PlayedPair(summary, played.deals, {names[s]: own for s, own in played.stats.items()})


def fill(folder, matches, bots, rules=STANDARD, fault_share=0.002, opponents=None, **info):
    """A round robin of `bot01` (the strongest), `bot02` and so on. Returns the folder.

    With `opponents`, an even number, each meets only about that many, drawn at random.
    """
    random = Random(29)
    by_points, faulty = _pool(rules)
    field = [entrant(f"bot{number:02}") for number in range(1, bots + 1)]
    place = {each.name: at for at, each in enumerate(field)}
    pairings = _drawn(field, opponents, random) if opponents else list(combinations(field, 2))
    pairings = pairings[: max(1, matches // 2)]
    each, spare = divmod(matches // 2, len(pairings))
    folder.mkdir(parents=True, exist_ok=True)
    with StoreWriter.create(folder) as writer:
        writer.set_info(run_info(rules, **info))
        writer.enter(field)
        ids = writer.plan(pairings[:spare], each + 1) + writer.plan(pairings[spare:], each)
        writer.commit()
        for pairing, (first, second) in zip(ids, pairings, strict=True):
            wins = expected_score(500 * (place[second.name] - place[first.name]) / bots)
            missing = writer.missing(pairing, each + 1)
            while batch := list(islice(missing, 1000)):
                to_store = []
                for pair, index in batch:
                    points = 2 * (random.random() < wins) + 2 * (random.random() < wins)
                    pool = faulty if random.random() < fault_share else by_points[points]
                    names = first.name, second.name
                    to_store.append(numbered(random.choice(pool), pair, pairing, index, names))
                writer.add_pairs(to_store)
    return folder


def refereed_pairs(rules=STANDARD):
    """A function from the first side's half points, 0, 2 or 4, to a real pair with that result."""
    random, (by_points, _) = Random(29), _pool(rules)
    return lambda half_points: random.choice(by_points[half_points])


def _drawn(field, opponents, random):
    rings = [random.sample(range(len(field)), len(field)) for _ in range(opponents // 2)]
    met = {tuple(sorted((ring[at - 1], ring[at]))) for ring in rings for at in range(len(ring))}
    return [(field[first], field[second]) for first, second in sorted(met)]


def _pool(rules):
    """Pairs by the first side's half points, and pairs that the second side forfeits."""
    greedy = Greedy().act

    def careless(turn):
        return random_bot.act(turn) if turn.seed % 4 == 0 else greedy(turn)

    def crashing(turn):
        if turn.view.deal == min(3, rules.match_points) and len(turn.view.tricks) == 2:
            stderr = 'File "bot.py", line 41, in act\nIndexError: list index out of range'
            raise BotFault("crash", "it ended with exit status 1", Evidence(stderr=stderr))
        return greedy(turn)

    by_points = {points: [] for points in range(5)}
    for number in range(200):
        acts = (greedy, careless) if number % 2 else (careless, greedy)
        played = play_pair(acts, rules, b"%d" % number)
        by_points[played.summary.half_points].append(played)
        if all(len(by_points[points]) >= 2 for points in (0, 2, 4)):
            break
    return by_points, [play_pair((greedy, crashing), rules, b"fault")]
