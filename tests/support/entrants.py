"""A small real contest in which every bot prints things that its rivals must not read."""

from support.bots import own
from support.command import write_ladder
from twentynine.tournaments import run_ladder

TALKATIVE = """
import json, os, sys, good
me, key = sys.argv[1], os.environ["API_KEY"]
said = {"key": key, **json.loads(input())["options"]}
print(f"<b>{me}-logs", key, said["token"], os.getcwd(), file=sys.stderr)
good.say(id=1)
for request in good.requests():
    if request["view"]["deal"] == 2 and request["phase"] == "play":
        print(f"{me}-groans", key, "rng", request["seed"], file=sys.stderr)
        print(request["seed"], file=open(os.environ["TWENTYNINE_DATA"] + "/seeds", "a"))
        good.say(id=request["id"], action=f"{me}-replies")
    else:
        good.answer(request, info={"plan": f"{me}-thinks", "nodes": 4200, **said})
"""
MARKS = {"asha": "aaa", "রহিম": "rrr", "../Asha": "sss"}
"""By name, the word that starts all that a bot says."""


def secrets_of(mark):
    return f"sk-Zq81{mark}xVb0Lm27", f"tok_5Hn4{mark}Pe6Uc3"


def talkative_contest(folder):
    """Its config, once it has been played. `broken` doesn't start, and `late` is disqualified."""
    bots = []
    for name, mark in MARKS.items():
        key, token = secrets_of(mark)
        bot = own(folder, mark, TALKATIVE, options={"token": token})
        bot["env"]["API_KEY"] = key
        bots.append(bot | {"name": name, "command": f"{bot['command']} {mark}"})
    gives_up = "raise SystemExit('bbb-groans ' + input())"
    bots.append(own(folder, "broken", gives_up, options={"token": secrets_of("bbb")[1]}))
    bots.append(own(folder, "late", ""))
    config = write_ladder(
        folder, bots, seed=None, workers=1, rules={"max_deals": 2}, on_fault="substitute",
        on_start_failure="exclude", disqualify={"late": "sent <after> the deadline"},
    )  # fmt: skip
    run_ladder(config)
    return config


def secrets_in(text, config):
    secrets = [secret for mark in (*MARKS.values(), "bbb") for secret in secrets_of(mark)]
    files = config.parent.glob("runs/*/bot-data/*/seeds")
    seeds = [seed for file in files for seed in file.read_text().split() if len(seed) > 6]
    assert seeds
    return [each for each in (*secrets, *seeds, str(config.parent)) if each in text]


def speakers_in(text):
    """The marks of the bots whose stderr, replies or `info` are in the text."""
    said = ("logs", "groans", "replies", "thinks")
    return {mark for mark in (*MARKS.values(), "bbb") for word in said if f"{mark}-{word}" in text}
