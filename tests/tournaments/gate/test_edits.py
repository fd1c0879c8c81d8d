"""A gate plays copies of its bots, while their authors go on working."""

import pytest

from support.repos import BOT, RUINED, SOUND, ladder, project, write
from twentynine.results.stats.gate_tally import stored_gate
from twentynine.results.store.reader import Store
from twentynine.tournaments import Workload, run_gate


def sound(turn):
    return turn.legal[0]


def gate_while(folder, edits):
    """Gate the bot against its equal. The edits come just before its processes are started."""

    def edit(event):
        if isinstance(event, Workload):
            write(folder, edits)

    config, out = folder / "ladder.yaml", folder / "run"
    return run_gate("mine", sound, config=config, out=out, seed=1, elo0=-300, progress=edit)


def test_an_edit_neither_ends_the_gate_nor_reaches_it_and_the_verdict_says_so(tmp_path):
    write(tmp_path, project())
    gate = gate_while(tmp_path, {"strategy.py": RUINED})
    assert (gate.verdict, gate.differed) == ("pass", False)
    assert "mine has been edited since the gate began" in gate.notes[0]
    with Store.open(gate.folder) as store:
        assert stored_gate(store).settings.remarks == (gate.notes[0],)
    assert (tmp_path / "strategy.py").read_text() == RUINED


@pytest.mark.parametrize(
    ("files", "edits"),
    [
        (
            ladder(build="mkdir -p build && cp *.py build", command="$PYTHON -SB build/bot.py"),
            {"strategy.py": RUINED, "build/strategy.py": RUINED},
        ),
        (
            {"a/bot.py": BOT, "lib/strategy.py": SOUND}
            | ladder(dir="a", env={"PYTHONPATH": "../lib"}),
            {"lib/strategy.py": RUINED},
        ),
        (
            {"data/net": SOUND, "strategy.py": "exec(open('data/net').read())"},
            {"data/net": RUINED},
        ),
    ],
    ids=["a build's product", "a library beside it", "data that it opens"],
)
def test_nor_does_an_edit_to_what_else_it_runs(tmp_path, files, edits):
    write(tmp_path, project() | files)
    gate = gate_while(tmp_path, edits)
    assert (gate.verdict, gate.differed) == ("pass", False)
    assert f"What changed: {next(iter(edits))}" in gate.notes[0].replace("../", "")


def test_an_edit_to_a_document_is_no_edit_to_the_bot(tmp_path):
    write(tmp_path, project() | {"README.md": "old"})
    gate = gate_while(tmp_path, {"README.md": "new"})
    assert "edited" not in " ".join(gate.notes)
