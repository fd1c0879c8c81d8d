"""Starts `expert`, or says what it lacks. With the word `compile`, it only fills its cache."""

import os
import sys

from twentynine.bots.kit.wire import run
from twentynine.game.rules import Rules
from twentynine.protocol.errors import MissingExtra


def main(words: list[str]) -> None:
    if words not in ([], ["compile"]):
        raise SystemExit("usage: python -m twentynine.bots.expert [compile]")
    # NumPy would start a thread for each core, and the bot has no work for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["NUMBA_DISABLE_JIT"] = "0"  # an author sets it to debug another bot
    try:
        from twentynine.bots.expert.bot import Expert
    except ImportError as error:
        raise SystemExit(MissingExtra.of("expert", f"Numba ({error})", "expert")) from None
    if words:
        Expert().start(0, Rules(), {})
    else:
        run(Expert())


if __name__ == "__main__":
    main(sys.argv[1:])
