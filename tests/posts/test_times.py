from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.errors import StreamprocError
from streamproc.posts.times import AmbiguousDateError, first_time, parse_time


@pytest.mark.parametrize(
    "value",
    [
        "2026-05-13T15:30:00.999Z",
        "2026-05-13 15:30",
        " 2026-05-13 21:00:00+0530 ",
        "2026-05-13 17:30:00 CEST",
        "2026-05-13 17:30:00 +0200",
        "2026-05-13 18:30:00 +03",
        "2026-05-13 15:30:00 UTC",
        "2026-05-13 18:30 GMT+3",
        "2026/5/13 15:30",
        "13/05/2026 15:30",
        "13.05.26, 15:30",
        "5/13/2026 3:30 PM",
        "5/13/26 11:30:00 AM EDT",
        "Wed May 13 15:30:00 +0000 2026",
        "Wed, 13 May 2026 08:30:00 PDT",
        "May 13, 2026 · 3:30 PM UTC",
        "13-May-26 15:30",
        "20260513153000",
        '"2026-05-13T15:30:00.000Z"',
        "May 13, 2026 @ 15:30:00.000",
        "13-05-2026 15.30",
        "2026-05-13 15.30.00",
        "2026-05-13 12:30:00 BRT",
        "2026-05-13 17:30:00 Europe/Paris",
        "2026-05-13T17:30:00+02:00[Europe/Paris]",
        "2026-05-13 11:30 ET",
        "13-May-2026 03:30PM",
        "3:30 PM - 13 May 2026",
        "3:30 p.m. · May 13, 2026",
        "Wednesday, May 13th, 2026 at 3:30pm",
        "Wed May 13 2026 17:30:00 GMT+0200 (Central European Summer Time)",
        "Wed May 13 17:30:00 CEST 2026",
        "13.05.2026 18:30:00 UTC+03:00",
        "13/May/2026:15:30:00 +0000",
        "13 de mayo de 2026, 15:30",
        "13. Mai 2026 um 15:30 Uhr",
        "13 mai 2026 à 15h30",
        "2026年5月13日 15:30",
        "2026. 5. 13. 15:30",
        1778686200,
        "1778686200.0",
        1778686200_000,
        1778686200_000_000,
        46155.645833333336,
        datetime(2026, 5, 13, 15, 30, tzinfo=UTC),
    ],
)
def test_every_spelling_gives_the_same_time(value):
    assert first_time(value) == "2026-05-13T15:30:00Z"


@pytest.mark.parametrize("value", ["yesterday", "15:30", "May 13", "2026-05-13 15:30 IST", 7, []])
def test_what_is_not_a_whole_time_is_none_rather_than_a_guess(value):
    assert first_time(value) is None


@pytest.mark.parametrize(
    "value", ["13.05.2026", "13.05.26", "2026.05.13", "13-05-26", "13 May 2026"]
)
def test_a_day_alone_is_its_midnight(value):
    assert first_time(value) == "2026-05-13T00:00:00Z"


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%d.%m.%Y", "%d/%m/%y", "%Y-%m-%d", "%d-%m-%Y", "%b %d, %Y", "%d-%b-%y"]),
    st.sampled_from([" %H:%M:%S", ", %I:%M:%S %p", " %H.%M.%S", " %H:%M:%S.%f +0000"]),
)
def test_any_day_with_any_clock_reads_back(moment, day, clock):
    assert first_time(moment.strftime(day + clock), day_first=True) == f"{moment:%FT%TZ}"


def test_a_date_that_reads_two_ways_needs_the_order():
    assert first_time("01/02/2026", day_first=True) == "2026-02-01T00:00:00Z"
    assert first_time("01/02/2026", day_first=False) == "2026-01-02T00:00:00Z"
    assert first_time("01.02.2026") == "2026-02-01T00:00:00Z"
    with pytest.raises(AmbiguousDateError):
        first_time("01/02/2026")
    with pytest.raises(StreamprocError, match="write it like"):
        parse_time("01/02/2026")


@given(st.text("0123456789-/.:+ TZAPMUCay", max_size=30))
def test_any_text_gives_a_time_that_reads_back_or_none(text):
    time = first_time(text, day_first=True)
    assert time is None or f"{datetime.fromisoformat(time).isoformat()[:19]}Z" == time
