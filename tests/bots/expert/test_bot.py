"""`expert` as a process: its start-up, its options and its clock."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.command import standings, twentynine, untimed, write_ladder
from twentynine.bots import DECK, Deal, Rules, Turn
from twentynine.bots.house import house_launch
from twentynine.protocol.messages import Time

pytest.importorskip("numba")

from twentynine.bots.expert import bot, network

SHORT = {"preset": "advanced", "max_deals": 2}
LIMITS = {"move_time": "20s", "startup_time": "200s"}


def test_without_numba_it_names_the_extra():
    code = "import runpy, sys; sys.modules['numba'] = None; "
    code += "runpy.run_module('twentynine.bots.expert', run_name='__main__')"
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("expert needs Numba")
    assert done.stderr.endswith('pip install ".[expert]"\n')


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample": 9}, 'no option "sample"; its options are "think_ms" and "samples"'),
        ({"samples": 9, "think_ms": 9}, "not both"),
        *(({"samples": bad}, "samples can't be") for bad in (-1, 1.5, True, None, "9")),
        *(({"think_ms": bad}, "think_ms can't be") for bad in (-1, True, None, "20ms")),
    ],
)
def test_a_bad_option_is_a_clear_error(options, message):
    with pytest.raises(SystemExit, match=message):
        bot.read_options(options)


def first_turn(time):
    deal = Deal(Rules(), 3, [DECK[first::4] for first in range(4)])
    return Turn(deal.phase, deal.legal, deal.view(0), Rules(), time=time)


@pytest.mark.parametrize(
    ("time", "most"),
    [(Time(None, None), 50), (Time(1000, None), 50), (Time(20, None), 10), (Time(5, 5), 0)],
)
def test_it_plans_to_think_for_at_most_half_of_the_move(time, most):
    assert most / 2 <= bot.thinking_ms(first_turn(time), 50) <= most


def test_it_thinks_for_longer_from_a_bank_unless_it_is_told_how_long():
    banked = first_turn(Time(None, 60_000))
    assert bot.thinking_ms(first_turn(Time(None, None)), None) == 100
    assert (bot.thinking_ms(banked, None), bot.thinking_ms(banked, 100)) == (300, 100)


def test_the_bank_outlasts_the_longest_deal():
    left = 1500
    for phase, cards in [("bid", 4)] * 14 + [("play", n) for n in (8, 7, 6, 5, 5, 4, 3, 2)]:
        turn = first_turn(Time(int(left), int(left)))
        turn.phase, turn.view.hand = phase, list(DECK[:cards])
        left -= bot.thinking_ms(turn, 10_000) + 2
    assert left > 20


def test_with_no_time_left_it_answers_without_search(search):
    turn = first_turn(Time(0, 0))
    assert search.decide(turn, sys.maxsize, deadline=0) in turn.legal
    assert turn.info == {"samples": 0}


@pytest.mark.slow
def test_at_fixed_effort_a_run_repeats(tmp_path):
    expert = {"builtin": "expert", "options": {"samples": 32}}
    ladder = write_ladder(tmp_path, [expert, "greedy"], rules=SHORT, limits=LIMITS, workers=1)
    for out in ("a", "b"):
        twentynine("run", ladder, "--out", tmp_path / out)
    assert untimed(tmp_path / "a") == untimed(tmp_path / "b")
    assert standings(tmp_path / "a")["expert"]["faults"] == 0


@pytest.mark.slow
def test_in_the_sandbox_it_plays_on_the_clock_from_the_warm_cache(tmp_path):
    if (
        not shutil.which("bwrap")
        or subprocess.run(["bwrap", "--dev-bind", "/", "/", "true"]).returncode
    ):
        pytest.skip("needs bubblewrap")
    subprocess.run([*house_launch("expert").argv(), "compile"], check=True)
    expert = {"builtin": "expert", "options": {"think_ms": 2}, "env": {"NUMBA_DEBUG_CACHE": "1"}}
    ladder = write_ladder(tmp_path, [expert, "greedy"], rules=SHORT, limits=LIMITS, sandbox=True)
    twentynine("run", ladder, "--workers", 1, "--out", tmp_path / "run")
    assert standings(tmp_path / "run")["expert"]["faults"] == 0
    logs = "".join(p.read_text() for p in Path(tmp_path, "run/logs").rglob("*") if p.is_file())
    assert "data loaded" in logs and "data saved" not in logs


@pytest.mark.slow
def test_training_repeats_and_goes_on_from_a_stage(tmp_path):
    def trained(name, *flags):
        command = [sys.executable, "-m", "twentynine.bots.expert.train", "--steps", "2", *flags]
        subprocess.run([*command, "--out", tmp_path / name], check=True)
        return network.load_weights(tmp_path / name)

    weights = trained("a.npz")
    parts = np.split(weights, [network.FOR_STRANGERS, network.AS_MCTS])
    assert all(part.any() for part in parts) and (parts[0] != parts[1]).any()
    assert (weights == trained("b.npz")).all()
    later = np.split(trained("b.npz", "--stage", "3"), [network.FOR_STRANGERS, network.AS_MCTS])
    assert [(a == b).all() for a, b in zip(parts, later, strict=True)] == [True, False, True]


def test_the_weights_are_under_5_mb():
    assert network.WEIGHTS_FILE.stat().st_size < 5_000_000
