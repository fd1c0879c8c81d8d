"""A bot that opens its weights in code, and short runs of it."""

from twentynine.tournaments import Note, Progress, run_gate, run_ladder

BOT = """\
import json, sys
WEIGHTS = json.load(open({weights!r}))
{setup}
for line in sys.stdin:
    message = json.loads(line)
    legal = message.get("legal", [None])
    action = legal[WEIGHTS.get(message.get("phase"), 0)]
    {step}
    if "id" in message:
        print(json.dumps({{"id": message["id"], "action": action}}), flush=True)
{ending}
"""
SOUND, RUINED = "{}", '{"bid": -1}'
RANDOM = {
    "setup": "import random",
    "step": "action = random.choice(legal) if message.get('phase') == 'play' else action",
}
"""For `Workshop`: a bot that doesn't repeat its answers."""


class Workshop:
    """A folder with that bot in `mine/`. After a run, `said` has its notes and warnings."""

    def __init__(self, folder, weights="data/net.dat", setup="", step="", ending="", **entry):
        self.root, self.folder = folder, folder / "mine"
        self.weights = self.folder / weights
        self.write("bot.py", BOT.format(weights=weights, setup=setup, step=step, ending=ending))
        self.write(weights, SOUND)
        self.entry = {"name": "mine", "command": "$PYTHON -S bot.py", "dir": str(self.folder)}
        self.entry |= entry
        rival = {"name": "rival", "builtin": "greedy"}
        self.config = {"bots": [self.entry, rival], "rules": {"max_deals": 8}}
        self.keywords = {"seed": 29, "move_time": "20s", "workers": 1, "out": folder / "run"}

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def run(self, **keywords):
        """Play the ladder, and return the number of matches that took."""
        self.result = run_ladder(self.config, **self._keywords({"matches": 4, **keywords}))
        return self._played

    def gate(self, baseline="rival", **keywords):
        """Gate the bot for two pairs, and return the number of matches that took."""
        keywords = self._keywords({"config": self.config, "max_pairs": 2, **keywords})
        self.result = run_gate("mine", baseline, **keywords)
        return self._played

    def files(self):
        """All that is in the bot's folder, with the times at which it was written."""
        found = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in found}

    def log(self):
        return (self.result.folder / "logs/mine.log").read_text()

    def version(self):
        return next(row.version for row in self.result.standings() if row.name == "mine")

    def _keywords(self, keywords):
        self.said, self._played = "", 0
        listener = keywords.pop("progress", lambda event: None)

        def listen(event):
            if isinstance(event, Note):
                self.said += f"{'warning: ' * event.is_warning}{event.text}\n"
            elif isinstance(event, Progress):
                self._played = event.played
            listener(event)

        return {**self.keywords, **keywords, "progress": listen}
