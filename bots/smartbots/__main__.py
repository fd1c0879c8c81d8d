"""Starts the bridge, in a private network where there can be one."""

import sys

from twentynine.bots.smartbots.network import enter

if __name__ == "__main__":
    starts_in, *command = sys.argv[1:]
    why_shared = enter(starts_in, command)

    # Imported only now, as `enter` usually starts this program again.
    from twentynine.bots.smartbots.bridge import serve

    serve(command, why_shared)
