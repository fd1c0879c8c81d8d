import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twentynine.tournaments.config.forms import split_command


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("python3 bot.py\n", ["python3", "bot.py"]),
        ("'my bots/a' \"b c\" d\\ e ''", ["my bots/a", "b c", "d e", ""]),
        ("sh -c 'a | b > c && $X'", ["sh", "-c", "a | b > c && $X"]),
        ('sh -c "exec $PYTHON x"', ["sh", "-c", "exec $PYTHON x"]),
        ("$PYTHON -P bot.py", ["$PYTHON", "-P", "bot.py"]),
        ('"${PYTHON}" bot.py', ["$PYTHON", "bot.py"]),
        ("env A=1 bot --level=3", ["env", "A=1", "bot", "--level=3"]),
        ("java -cp lib/* Main", ["java", "-cp", "lib/*", "Main"]),
        ("bot \\\n  --fast", ["bot", "--fast"]),
        (r"printf 'a\n' my\ bot.py", ["printf", r"a\n", "my bot.py"]),
        ("bot a#b # fast | slow", ["bot", "a#b"]),
        ("~/bot '~/x'", ["/home/ann/bot", "~/x"]),
    ],
)
def test_a_command_is_split_as_a_shell_would(text, words, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    assert list(split_command(text)) == words


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("bot | tee log", r"a pipe.*sh -c 'bot \| tee log'"),
        ("bot|tee", "a pipe"),
        ("bot 2>&1", "a redirect"),
        ("make && ./bot", "in `build`"),
        ("make\n./bot", "more than one command"),
        ("cd x; ./bot", "in `dir`"),
        ("LEVEL=3 bot", "in `env`"),
        ("bot &", "ampersand"),
        ("bot $HOME/x", "a variable"),
        ("$PYTHONPATH bot", "a variable"),
        ("bot $(pwd)", "substitution"),
        ("bot it's", "never closed"),
        ("bot \\", "backslash"),
        pytest.param("bot " + "# " * 100_000 + "\nbot", "more than one", id="many comments"),
        ("bot “a b”", "curly quotes"),
        ("  ", "empty"),
    ],
)
def test_what_needs_a_shell_is_refused_with_advice(text, advice):
    with pytest.raises(ValueError, match=advice):
        split_command(text)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("ab '\"\\|&;$#~/=\n\t\x0cé"), max_size=5))
def test_quoted_words_come_back_whole(words):
    assert split_command(shlex.join(["bot", *words])) == ("bot", *words)
