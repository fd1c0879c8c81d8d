import re

from hypothesis import given
from hypothesis import strategies as st

from twentynine.protocol.text import clean, file_stem


def test_escapes_go_and_the_words_stay():
    assert clean("\x1b[1;31mred\x1b[0m\r \x1b]0;title\x07রহিম\n\tok\x08") == "red রহিম\n\tok"


@given(st.binary() | st.text(st.characters()))
def test_clean_text_has_no_control_characters(text):
    assert not re.search(rb"[\x00-\x08\x0b-\x1f\x7f]", clean(text).encode())


def test_names_become_distinct_plain_file_names():
    names = ["mine", "Mine", "../mine", "a/b", "a_b", "-rf", ".", "রহিম", "করিম", "x" * 300]
    stems = [file_stem(name) for name in names]
    assert stems[0] == "mine"
    assert len({stem.lower() for stem in stems}) == len(names)
    assert all(re.fullmatch(r"\w[\w.+-]{0,63}", stem, re.ASCII) for stem in stems)
