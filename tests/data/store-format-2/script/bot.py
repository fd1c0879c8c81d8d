"""Plays by the number in a data file, and now and then answers with a card that isn't legal."""

import json
import sys

with open("stride.txt") as file:
    STRIDE = int(file.read())

for line in sys.stdin:
    message = json.loads(line)
    if "id" not in message:
        continue
    reply = {"id": message["id"]}
    if message["type"] == "act":
        legal, seed = message["legal"], message["seed"]
        reply["action"] = legal[seed * STRIDE % len(legal) if message["phase"] == "play" else 0]
        if seed % 7 == 0:
            reply["info"] = {"choices": len(legal)}
        if seed % 97 == 0:
            print("about to slip", file=sys.stderr, flush=True)
            reply["action"] = "nonsense"
    print(json.dumps(reply), flush=True)
