"""The house bots by name, as commands."""

from twentynine.protocol.launch import PYTHON, Launch

# A revision goes up when, and only when, the bot's play changes: a ladder then retires its old
# results. The tests pin each revision to a digest of its play.
REVISIONS = {"random": 1, "greedy": 1, "expert": 1}
_MODULES = {"random": "random_bot", "greedy": "greedy", "expert": "expert"}


def house_launch(name: str) -> Launch:
    # Without -P, a `random.py` in the user's folder would be imported in place of Python's.
    command = (PYTHON, "-P", "-m", f"twentynine.bots.{_MODULES[name]}")
    # On a slow or busy machine, expert's first compile would outlast the start-up limit.
    build = f'"{PYTHON}" {" ".join(command[1:])} compile' if name == "expert" else None
    return Launch(name, command, build=build)
