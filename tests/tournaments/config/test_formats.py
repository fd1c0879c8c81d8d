"""The keys that say who meets whom."""

import jsonschema
import pytest
import yaml

from twentynine.protocol.errors import InputError
from twentynine.tournaments.config.flags import Overrides
from twentynine.tournaments.config.load import load_config
from twentynine.tournaments.config.model import StageConfig
from twentynine.tournaments.schemas import SCHEMAS

BOTS = "bots: [{builtin: greedy}, {builtin: random}]\n"
STAGES = """stages:
  - {name: heats, opponents: 20, matches: 2, advance: 40}
  - {opponents: all, advance: 8}
  - {name: finals, format: Knockout, matches: 40}
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "c.yaml").write_text(BOTS + text)
        config = load_config(tmp_path / "c.yaml")
        jsonschema.validate(yaml.safe_load(BOTS + text), SCHEMAS["config"]())
        return config

    return load


def test_stages_are_read_and_the_matches_flag_overrides_each(load):
    assert load(STAGES).stages == (
        StageConfig("heats", advance=40, matches=2, opponents=20),
        StageConfig("stage 2", advance=8),
        StageConfig("finals", "knockout", matches=40),
    )
    rehearsal = Overrides({"matches": 4}).apply(load(STAGES))
    assert [stage.matches or rehearsal.matches for stage in rehearsal.stages] == [4, 4, 4]


def test_a_knockout_alone_is_one_stage(load):
    assert load("format: knockout").stages == (StageConfig("knockout", "knockout"),)


def test_a_gauntlet_may_have_several_challengers(load):
    config = load("format: gauntlet\nchallenger: [random, greedy, random]")
    assert config.challengers == ("random", "greedy")


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("opponents: 1", 2, "from 2 to"),
        ("format: knockout\nopponents: 4", 3, "doesn't go with format: knockout"),
        ("format: gauntlet\nchallenger: []", 2, "needs challenger"),
        ("format: gauntlet\nchallenger: [greedy, randon]", 3, 'did you mean "random"'),
        ("opponents: 4\n" + STAGES, 2, "opponents belongs to a stage"),
        ("format: knockout\n" + STAGES, 2, "format belongs to a stage"),
        (STAGES.replace(", advance: 8", ""), 4, "needs advance"),
        (STAGES.replace("advance: 8", "advance: 1"), 4, "at least 2"),
        (STAGES.replace("advance: 8", "advance: 41"), 4, "only 40 reach"),
        (STAGES.replace("advance: 8", "advanse: 8"), 4, 'did you mean "advance"'),
        (STAGES.replace("finals", "heats"), 5, "two stages are named"),
        (STAGES.replace("Knockout", "gauntlet, challenger: greedy"), 5, "only the first"),
        ("stages: {name: heats}", 2, "takes a list"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, line, message):
    with pytest.raises(InputError, match=rf"c\.yaml:{line}: .*{message}"):
        load(text)
