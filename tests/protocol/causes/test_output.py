"""Replies that are spoilt, often by bytes that don't show."""

import pytest

from twentynine.protocol.faults import BotFault
from twentynine.protocol.replies import chosen_action, read_reply, spoilt_reply

REPLY = '{"id": 7, "action": "9H"}\n'


@pytest.mark.parametrize(
    ("output", "words"),
    [
        *((REPLY.encode(wide), "UTF-16") for wide in ("utf-16", "utf-16-be", "utf-32-le")),
        (f"\x1b[32mready\n\x1b[0m{REPLY}".encode(), r'colour code, "\x1b[0m" comes before'),
        (f"\0{REPLY}".encode(), r'"\x00" comes before'),
        (f"\u200b{REPLY}".encode(), r'"\u200b" comes before'),
        (f"Your move: {REPLY}".encode(), '"Your move:" comes before'),
        (rb"""b'{"id": 7, "action": "9H"}'""" + b"\n", "Python bytes"),
        (rb'"{\"id\": 7, \"action\": \"9H\"}"' + b"\n", "a JSON string"),
        (b"{'id': 7, 'action': '9H'}\n", "double quotes"),
        (b"{ id: \x1b[33m7\x1b[39m, action: '9H' }\n", "double quotes"),
        (b'{\n  "action": "9H",\n  "id": 7\n}\n', "pretty-printing"),
        (REPLY.encode().strip(), "no newline"),
        (b"thinking about id: 7\n", None),
        (b"depth 3...", None),
        (b'got {"type":"act","id":7,"view":{}}\n', None),
        (b'got {"id":7,"legal":["9H"],"type":"act"}\n', None),
        (b"thinking {'id': 7, 'depth': 3}\n", None),
        (b'sent {"id": 6, "action": "9H"}\n', None),
    ],
)
def test_output_is_called_a_spoilt_reply_only_if_it_is_one(output, words):
    cause = spoilt_reply(output, 7)
    assert cause is None if words is None else words in cause


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b'{"id":7,"action":"9H"}\x1b[0m', r'"\x1b[0m" comes after'),
        (b'{"id":7,"action":"9H"}\0', r'"\x00" comes after'),
        (b'{"id":7,"action":"9H"}\\n', r'"\n" comes after'),
        (b'{"id":7,"action":"9H"}{"id":8}', "two objects"),
        (b'{"id":7,"action":\x1b[32m"9H"}', "turn colour off"),
        (b'{"id":7,', "the line ends before"),
        (b'{"id":7,"action":9H}', "a JSON library"),
        ('{"id":7,"action":"9H\u200b"}'.encode(), r'"9H\u200b" is not a legal action'),
    ],
)
def test_a_broken_reply_is_told_what_breaks_it(line, words):
    with pytest.raises(BotFault) as caught:
        chosen_action(read_reply(line), ("9H", "KS"))
    assert words in str(caught.value)


def test_the_reply_to_hello_needs_no_action_and_its_echo_is_no_reply():
    assert '"ready" comes before' in spoilt_reply(b'ready {"id": 1}\n', 1)
    assert spoilt_reply(b'got {"id":1,"options":{},"protocol":1,"type":"hello"}\n', 1) is None
