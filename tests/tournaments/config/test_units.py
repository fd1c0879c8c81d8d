import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twentynine.tournaments.config.units import format_size, format_time, parse_size, parse_time


@pytest.mark.parametrize(
    ("text", "ms"),
    [
        *((text, 500) for text in ("500ms", "500 ms", "0.5s", ".5 S", " 0.5 seconds ")),
        ("1.001s", 1001),
        ("10m", 600_000),
        ("1m30s", 90_000),
        ("1h 30min", 5_400_000),
        ("None", None),
    ],
)
def test_a_time_is_read_in_milliseconds(text, ms):
    assert parse_time(text) == ms


@pytest.mark.parametrize(
    ("text", "size"),
    [("512MB", 512 << 20), ("512 MiB", 512 << 20), ("1.5g", 3 << 29), ("none", None)],
)
def test_a_size_is_read_in_bytes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize(
    ("parse", "text", "advice"),
    [
        (parse_time, "500", "did you mean 500ms or 500s"),
        (parse_time, "0", "write none"),
        (parse_time, "0s", "under 1ms"),
        (parse_time, "-1s", "not a time"),
        (parse_time, "0,5s", "no commas"),
        (parse_time, "1m30", "not a time"),
        (parse_time, "5MB", "not a time"),
        (parse_time, "999d", "over 24 days"),
        (parse_time, "", "not a time"),
        (parse_size, "512", "did you mean 512MB or 512GB"),
        (parse_size, "1s", "not a size"),
    ],
)
def test_an_unclear_amount_is_refused_with_advice(parse, text, advice):
    with pytest.raises(ValueError, match=advice):
        parse(text)


def test_amounts_are_shown_in_the_largest_exact_unit():
    assert list(map(format_time, (1500, 30_000, 600_000, None))) == ["1500ms", "30s", "10m", "none"]
    assert list(map(format_size, (512 << 20, 2 << 30, None))) == ["512MB", "2GB", "none"]


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 2 * 10**9))
def test_what_is_shown_reads_back_the_same(amount):
    assert parse_time(format_time(amount)) == parse_size(format_size(amount)) == amount
