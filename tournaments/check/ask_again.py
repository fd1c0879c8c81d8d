"""Putting a stored match's requests to a bot, to see where it now answers differently."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twentynine.protocol.faults import BotFault
from twentynine.protocol.messages import Act, Hello
from twentynine.protocol.process.bot import BotProcess
from twentynine.results.replay.messages import Sent


class NewAnswer(NamedTuple):
    """A bot's answer now to a stored request: an `action`, or else a `fault`."""

    sent: Sent
    request: Act
    action: str | None
    info: bytes | None = None
    fault: BotFault | None = None

    @property
    def differs(self) -> bool:
        """Whether the answer differs from the stored one. A fault, then or now, counts."""
        return bool(self.sent.fault) or not self.sent.turn or self.action != self.sent.turn.action


def ask_again(process: BotProcess, messages: Sequence[Sent]) -> Iterator[NewAnswer]:
    """Send a seat's stored messages to a bot, and yield its answer to each request.

    The match goes on as recorded, whatever the bot says. Raises BotFault if it won't start.
    """
    for sent in messages:
        message = sent.message
        if isinstance(message, Hello):
            process.start()
        elif isinstance(message, Act):
            process.start()
            try:
                action, _, info = process.ask(
                    message.phase, message.legal, message.seed, message.time, message.view
                )
            except BotFault as fault:
                yield NewAnswer(sent, message, None, fault=fault)
            else:
                yield NewAnswer(sent, message, action, info)
        else:
            process.tell(message)
