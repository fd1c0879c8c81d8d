"""A correct bot that writes down its arguments, its environment and all that it is sent."""

import json
import os
import sys

from good import IS_PROBED, answer, play, say

if IS_PROBED:
    sys.exit(play())

with open(f"{sys.argv[1]}/{os.getpid()}.jsonl", "w", buffering=1) as notes:
    print(json.dumps({"type": "start", "argv": sys.argv, "env": dict(os.environ)}), file=notes)
    for line in sys.stdin:
        notes.write(line)
        message = json.loads(line)
        if message["type"] == "hello":
            say(id=1)
        elif "id" in message:
            answer(message)
