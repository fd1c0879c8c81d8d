"""From a config file or mapping to a `Config`: the checks that span more than one key."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from twentynine.bots.house import REVISIONS
from twentynine.game.rules import Rules
from twentynine.protocol.errors import InputError
from twentynine.protocol.launch import Limits, PackedBot, Sandbox
from twentynine.protocol.notes import warn
from twentynine.protocol.text import clean
from twentynine.results.store.models import Exclusion
from twentynine.tournaments.config.document import Node, node_of, quoted, read_document
from twentynine.tournaments.config.model import (
    BotConfig,
    Config,
    StageConfig,
    TeamConfig,
    unused_name,
)
from twentynine.tournaments.config.submissions import Roster, Submissions, program_config
from twentynine.tournaments.config.written import CONFIG, WrittenBot, WrittenConfig, WrittenStage
from twentynine.tournaments.functions.packing import is_function, name_of, pack

_GOES_WITH = {"each": ("limits",), "builtin": ("name", "options", "env", "limits")}


ConfigSource = str | os.PathLike[str] | Mapping[str, Any]
"""A YAML file, or a mapping with the same keys."""

_GOES_WITH_FUNCTION = ("name", "function", "options", "limits")


def load_config(source: ConfigSource) -> Config:
    """Read and check a config. Raises InputError, naming the place and the cause.

    Paths in a file start from its folder, and those in a mapping from the working folder.
    """
    if isinstance(source, Mapping):
        root, functions = read_mapping(source)
        return _config(root, Path(), "ladder", functions)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a config is a YAML file's path or a mapping, not {source!r:.60}")
    path = Path(source)
    config = _config(read_document(path), path.parent, clean(path.stem), {})
    return replace(config, path=os.path.join(os.path.realpath(path.parent), path.name))


def load_entrants(path: Path) -> Config:
    """Only a file's bots and teams, whether or not their folders exist. Raises InputError."""
    root = read_document(path)
    if isinstance(root.value, dict):
        root.value = {key: root.value[key] for key in ("bots", "teams") if key in root.value}
        root.value["on_start_failure"] = Node(root.file, None, "exclude")
    return _config(root, path.parent, clean(path.stem), {})


def load_rules(path: Path) -> Rules:
    """Only a file's rules, whether or not it has bots. Raises InputError."""
    root = read_document(path)
    if isinstance(root.value, dict):
        root.value["bots"] = Node(root.file, None, [])
    written: WrittenConfig = CONFIG.read(root, "the config")
    return written.rules


def _config(root: Node, base: Path, name: str, functions: Mapping[int, PackedBot]) -> Config:
    written: WrittenConfig = CONFIG.read(root, "the config")
    if not written.bots:
        raise root.at("bots").error("bots is empty; list some, such as - builtin: greedy")
    entrants = _Entrants(base, written, root)
    bots = entrants.bots(functions)
    teams = entrants.teams()
    return Config(
        name=written.name or name,
        bots=bots,
        teams=teams,
        rules=written.rules,
        stages=read_stages(written, root, entrants.roster),
        challengers=read_challengers(written, root, entrants.roster),
        opponents=written.opponents,
        matches=written.matches,
        seed=written.seed,
        workers=written.workers,
        cores=written.cores,
        on_fault=written.on_fault,
        restart=written.restart,
        on_start_failure=written.on_start_failure,
        sandbox=_sandbox(base, written, root.at("sandbox", "mounts")),
        anchor=entrants.anchor(),
        limits=replace(Limits(), **(written.limits.by_field() if written.limits else {})),
        submissions=tuple(entrants.submissions.folders),
        excluded=entrants.excluded(),
    )


def team_without(team: str, bot: str) -> Exclusion:
    """The exclusion of a team, one of whose bots was left out."""
    return Exclusion(team, f"its bot {quoted(bot)} was left out")


def as_anchor(exclusion: Exclusion) -> Exclusion:
    """Mark an exclusion as the anchor's, and warn, since every rating moves."""
    warn(f"the anchor {quoted(exclusion.name)} was left out, so the mean is 1500")
    return replace(exclusion, was_anchor=True)


def _resolved(base: Path, path: str) -> str:
    return os.path.realpath(base / os.path.expanduser(path))


def _sandbox(base: Path, written: WrittenConfig, node: Node) -> Sandbox | None:
    if written.sandbox is None:
        return None
    # A mount appears in the sandbox under the name that it was given, so links stay unresolved.
    folder = os.path.realpath(base)
    mounts = [
        os.path.normpath(os.path.join(folder, os.path.expanduser(mount)))
        for mount in written.sandbox.mounts
    ]
    for place, mount in enumerate(mounts):
        if not os.path.exists(mount):
            raise node.at(place).error(f"there is no {quoted(mount)} to mount; check the path")
    return Sandbox(tuple(mounts), written.sandbox.build_network)


class _Entrants:
    """Reads a config's bots and teams, and the keys that refer to them by name."""

    def __init__(self, base: Path, written: WrittenConfig, root: Node) -> None:
        self._base = base
        self._written = written
        self._root = root
        self.roster = Roster(written.disqualify or {})
        self.submissions = Submissions(base, self.roster)

    def bots(self, functions: Mapping[int, PackedBot]) -> tuple[BotConfig, ...]:
        """Every bot, submissions included. `functions` are by their places in the list."""
        items = [(bot, self._root.at("bots", n)) for n, bot in enumerate(self._written.bots)]
        # The organiser's names are claimed first, so that a clash is the submission's fault.
        listed = [self._listed(bot, node) for bot, node in items]
        for place, function in functions.items():
            if bot := listed[place]:
                listed[place] = BotConfig(bot.name, options=bot.options, function=function)
        for place, team in enumerate(self._written.teams):
            self.roster.claim(
                team.name or "+".join(team.bots), self._root.at("teams", place, "name")
            )
        bots: list[BotConfig] = []
        for (written, node), bot in zip(items, listed, strict=True):
            found = [bot] if bot else self.submissions.enter(written.each or "", node.at("each"))
            limits = written.limits.by_field() if written.limits else {}
            bots += [replace(one, limits=limits) for one in found]
        self.submissions.exclude_folders_without_a_file(bots)
        broken = self.submissions.errors
        if broken and self._written.on_start_failure == "abort":
            broken.append("To play on without broken submissions, set on_start_failure: exclude.")
            raise InputError("\n".join(broken))
        if not bots:
            raise InputError("\n".join([*broken, "No bot is left to play."]))
        for message in broken:
            warn(f"left out: {message}")
        return tuple(bots)

    def _listed(self, written: WrittenBot, node: Node) -> BotConfig | None:
        """The bot that an item of `bots` describes, or None for an `each`."""
        for kind, allowed in _GOES_WITH.items():
            for key in node.keys if kind in node.keys else ():
                if key != kind and key not in allowed:
                    raise node.keys[key].error(
                        f"{key} doesn't go with {kind}, which takes only {', '.join(allowed)}; "
                        'remove it, or start another bot with "- "'
                    )
        if written.each:
            return None
        if written.builtin:
            name = written.name or written.builtin
            self.roster.claim(name, node.at("name"))
            env, options = written.env or {}, written.options or {}
            return BotConfig(name, written.builtin, env=env, options=options)
        if not written.command:
            raise node.error("this bot has no command; add command, or builtin for a house bot")
        if not written.name:
            raise node.error('this bot has no name; add one, such as "name: mine"')
        self.roster.claim(written.name, node.at("name"))
        folder = _resolved(self._base, written.dir or ".")
        must_start = written.name not in self.roster.disqualified
        if must_start and not os.path.isdir(folder) and self._written.on_start_failure == "abort":
            slashes = ", with / between folders" if "\\" in folder else ""
            raise node.at("dir").error(
                f"there is no folder {folder:.300}; write dir relative to the config{slashes}"
            )
        return program_config(written, written.name, folder)

    def teams(self) -> tuple[TeamConfig, ...]:
        names = [team.name or "+".join(team.bots) for team in self._written.teams]
        teams = []
        for place, (name, team) in enumerate(zip(names, self._written.teams, strict=True)):
            node = self._root.at("teams", place, "bots")
            if len(team.bots) != 2 or team.bots[0] == team.bots[1]:
                raise node.error(
                    "a team is two different bots, such as [mine, greedy]; "
                    "each bot already enters with a copy of itself"
                )
            if any(bot in names for bot in team.bots):
                raise node.error("a team can't hold a team; name two bots")
            playing = [self.roster.plays(bot, node.at(seat)) for seat, bot in enumerate(team.bots)]
            if all(playing):
                teams.append(TeamConfig(name, (team.bots[0], team.bots[1])))
            else:
                warn(f"left out: the team {quoted(name)}, as one of its bots is")
                self.roster.exclude(team_without(name, team.bots[playing.index(False)]))
        return tuple(teams)

    def anchor(self) -> tuple[str, float] | None:
        anchor = self._written.anchor
        if anchor and not self.roster.plays(anchor[0], self._root.at("anchor")):
            self.roster.excluded[anchor[0]] = as_anchor(self.roster.excluded[anchor[0]])
            return None
        return anchor

    def excluded(self) -> tuple[Exclusion, ...]:
        """The entrants that are left out. Call this last, once every name has been claimed."""
        for name in self.roster.disqualified:  # a slip in one would let that entrant play on
            self.roster.plays(name, self._root.at("disqualify", name))
        return tuple(self.roster.excluded.values())


def read_mapping(config: Mapping[str, Any]) -> tuple[Node, dict[int, PackedBot]]:
    """The config as a file would give it, and its functions by their places in `bots`.

    Each function's entry has a stand-in command, so that it is checked like any other.
    """
    bots = config.get("bots")
    if not isinstance(bots, list | tuple):
        return node_of(config, "config"), {}
    entries = [_entry(bot) for bot in bots]
    taken = {str(e.get("name") or e.get("builtin")) for e in entries if isinstance(e, dict)}
    functions = {}
    for place, entry in enumerate(entries):
        if not isinstance(entry, dict) or "function" not in entry:
            continue
        for key in sorted(entry.keys() - _GOES_WITH_FUNCTION):
            raise InputError(
                f'config["bots"][{place}]: {key} doesn\'t go with function, which takes only name, '
                "options and limits; remove it"
            )
        function = entry.pop("function")
        if entry.get("name") is None:
            entry["name"] = unused_name(name_of(function), taken)
            taken.add(entry["name"])
        functions[place] = pack(function, entry["name"])
        entry["command"] = ["function"]
    return node_of({**config, "bots": entries}, "config"), functions


def _entry(bot: object) -> object:
    """An item of `bots` as a mapping, where it is a bot as `run_match` takes it."""
    if is_function(bot):
        return {"function": bot}
    if isinstance(bot, str):
        return {"builtin": bot} if bot in REVISIONS else {"name": bot, "command": bot}
    return dict(bot) if isinstance(bot, Mapping) else bot


def read_challengers(
    written: WrittenConfig | WrittenStage, node: Node, roster: Roster
) -> tuple[str, ...]:
    """A gauntlet's challengers, less any that were left out. Other formats have none."""
    names, place = tuple(dict.fromkeys(written.challenger)), node.at("challenger")
    if written.opponents and written.format != "round-robin":
        raise node.at("opponents").error(
            f"opponents doesn't go with format: {written.format}, which says who meets whom; "
            "remove one of them"
        )
    if written.format == "gauntlet" and not names:
        raise node.at("format").error("a gauntlet needs challenger: NAME; add it")
    if names and written.format != "gauntlet":
        raise place.error("challenger is for a gauntlet; add format: gauntlet, or remove it")
    playing = tuple(name for name in names if roster.plays(name, place))
    for name in filter(roster.excluded.__contains__, names):
        left_out = f"the challenger {quoted(name)} was left out: {roster.excluded[name].reason}"
        if not playing:
            raise place.error(left_out)
        warn(left_out)
    return playing


def read_stages(written: WrittenConfig, root: Node, roster: Roster) -> tuple[StageConfig, ...]:
    """The config's stages. A knockout with no `stages` is a contest of one."""
    if not written.stages:
        return (StageConfig("knockout", "knockout"),) if written.format == "knockout" else ()
    misplaced = {
        "format": written.format != "round-robin",
        "challenger": written.challenger,
        "opponents": written.opponents,
    }
    for key in filter(misplaced.get, misplaced):
        raise root.at(key).error(f"with stages, {key} belongs to a stage; move it into one")
    stages: list[StageConfig] = []
    for place, each in enumerate(written.stages):
        node = root.at("stages", place)
        stage = StageConfig(
            name=each.name or f"stage {place + 1}",
            format=each.format,
            advance=each.advance or 1,
            matches=each.matches,
            opponents=each.opponents,
            challengers=read_challengers(each, node, roster),
        )
        _check_place(stage, stages, node)
        if stage.advance < 2 and place + 1 < len(written.stages):
            raise node.at("advance").error(
                f"the stage {quoted(stage.name)} has another after it, so it needs advance: N, "
                "with N at least 2"
            )
        stages.append(stage)
    return tuple(stages)


def _check_place(stage: StageConfig, earlier: list[StageConfig], node: Node) -> None:
    if any(each.name == stage.name for each in earlier):
        raise node.at("name").error(f"two stages are named {quoted(stage.name)}; rename one")
    if earlier and stage.format == "gauntlet":
        raise node.at("format").error(
            "only the first stage can be a gauntlet, since a challenger may not reach a later "
            "one; make this a round-robin"
        )
    if earlier and stage.advance > earlier[-1].advance:
        raise node.at("advance").error(
            f"advance can't be {stage.advance}, as only {earlier[-1].advance} reach the stage "
            f"{quoted(stage.name)}; lower it"
        )
