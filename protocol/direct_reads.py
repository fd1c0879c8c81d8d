"""Waiting for a very quick bot in `read` itself, since `poll` is an eighth of such an exchange.

A blocking read has no time limit and doesn't drain stderr, so it is allowed for a short spell only.
A timer ends the spell by making the pipes non-blocking, which releases a read that is waiting.
"""

import os
import signal

from twentynine.protocol.child import Child

QUICK_US = 1000
"""A reply this quick begins a spell for its bot."""
_SPELL_SECONDS = 0.02

_children: list[Child] = []


def enable() -> None:
    """For a process that has no other use for SIGALRM. Elsewhere every wait is a `poll`."""
    signal.signal(signal.SIGALRM, _end_spell)


def begin_spell(child: Child) -> None:
    if signal.getsignal(signal.SIGALRM) is not _end_spell:
        return
    os.set_blocking(child.stdout, True)
    child.read_directly = True
    _children.append(child)  # last, so that the timer may ring between any two of these lines
    if len(_children) == 1:
        # It repeats, in case its first ring comes just before the read begins.
        signal.setitimer(signal.ITIMER_REAL, _SPELL_SECONDS, _SPELL_SECONDS / 4)


def _end_spell(*_: object) -> None:
    signal.setitimer(signal.ITIMER_REAL, 0)
    while _children:
        child = _children.pop()
        if child.read_directly:  # or else its pipe may be closed
            child.read_directly = False
            os.set_blocking(child.stdout, False)
