import pytest

from twentynine.tournaments.frozen.entry import moved


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/a/bot", "/copy"),
        ("--book=/a/bot/data/book", "--book=/copy/data/book"),
        ("cd /a/bot && cc -I/a/bot '/a/bot/a.c'", "cd /copy && cc -I/copy '/copy/a.c'"),
        ("/a/bot:/a/bot/lib:/usr/lib", "/copy:/copy/lib:/usr/lib"),
        ("/a/bot2/a /a/bot.old /mnt/a/bot", "/a/bot2/a /a/bot.old /mnt/a/bot"),
    ],
)
def test_only_paths_into_the_folder_are_moved(text, expected):
    assert moved(text, {"/a/bot": "/copy"}) == expected


def test_texts_are_moved_at_any_depth_but_keys_are_not():
    assert moved({"/a": [1, {"/a": ("/a",)}]}, {"/a": "/b"}) == {"/a": [1, {"/a": ("/b",)}]}
