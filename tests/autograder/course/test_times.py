"""Reading times, and counting calendar days."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course.deadlines import add_days, days_late
from autograder.course.timestamps import UnclearTime, one_of, readings, submitted_in

ZONES = ["Europe/London", "Europe/Dublin", "Asia/Kolkata", "Asia/Kathmandu", "Europe/Istanbul"]
ZONES += ["America/Los_Angeles", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Guam"]
MOMENTS = st.datetimes(datetime(2026, 1, 1), datetime(2028, 1, 1))


def read(text, zone="UTC"):
    return submitted_in(one_of(readings(text, [zone]), {True, False}), zone)


@pytest.mark.parametrize(
    ("text", "zone", "utc"),
    [
        ("2027-07-04 16:30:00.000000 BST", "UTC", "15:30"),
        ("2027-07-04 16:30:00.000000 CEST", "UTC", "14:30"),
        ("2027-07-04 16:30:00.000000 PDT", "Europe/London", "23:30"),
        ("2027-01-04 16:30:00.000000 EST", "UTC", "21:30"),
        ("2027-01-04 16:30:00.000000 CET", "UTC", "15:30"),
        ("2027-07-04 16:30:00.000000 IST", "Europe/Dublin", "15:30"),
        ("2027-07-04 16:30:00.000000 IST", "Asia/Kolkata", "11:00"),
        ("2027-07-04 16:30:00.000000 +03", "UTC", "13:30"),
        ("2027-07-04 16:30:00 -0300", "UTC", "19:30"),
        ("2027-07-04 16:30:00 +0545", "UTC", "10:45"),
        ("2027-07-04 16:30:00 America/New_York", "UTC", "20:30"),
        ("2027-07-04T16:30:00Z", "Asia/Tokyo", "16:30"),
        ("2027-07-04 16:30 UTC+2", "UTC", "14:30"),
        ("Monday, 4 January 2027 16:30:00 o'clock GMT", "Asia/Tokyo", "16:30"),
        ("Monday, January 4, 2027 4:30:00 PM EST", "UTC", "21:30"),
        ("Mon Jan 4 16:30:00 EST 2027", "UTC", "21:30"),
        ("Jan 4, 2027 4:30 PM (EST)", "UTC", "21:30"),
        ("4 July 2027, 4.30 pm", "Europe/London", "15:30"),
        ("4 July 2027 at 4.30p.m.", "UTC", "16:30"),
        ("04.04.2027 16.30", "UTC", "16:30"),
    ],
)
def test_a_time_however_it_is_written(text, zone, utc):
    assert f"{read(text, zone):%d %H:%M}" == f"04 {utc}"


@pytest.mark.parametrize(
    ("text", "zone", "why"),
    [
        ("2027-07-04 16:30:00 IST", "UTC", "several zones"),
        ("2027-01-04 16:30:00 CST", "Europe/London", "several zones"),
        ("2027-07-04 16:30:00 EST", "America/New_York", "did not use on that day"),
        ("2027-07-04 16:30:00 XYZ", "UTC", "no zone"),
        ("2027-07-04 16:30:00 Mars/Olympus", "UTC", "no zone"),
        ("2027-07-04 16:30:00 +99", "UTC", "offset"),
        ("2027-07-04 16:30 Eastern Time", "UTC", "not a date"),
        ("2026-10-25 01:30", "Europe/London", "clocks changed"),
        ("2027-03-28 01:30", "Europe/London", "clocks changed"),
        ("4/3/2027 16:30", "UTC", "day or its month"),
        ("16:30", "UTC", "not a date"),
    ],
)
def test_an_unclear_time_is_not_guessed(text, zone, why):
    with pytest.raises(UnclearTime, match=why):
        read(text, zone)


@given(MOMENTS, st.sampled_from(ZONES))
def test_whatever_the_exchange_writes_is_read_back(moment, zone):
    local = moment.replace(tzinfo=UTC).astimezone(ZoneInfo(zone))
    assert read(f"{local:%Y-%m-%d %H:%M:%S.%f %Z}", zone) == moment


def test_a_day_has_25_hours_when_the_clocks_go_back():
    friday = datetime(2026, 10, 23, 16)  # 17:00 in London
    assert add_days(friday, 3, "Europe/London") == datetime(2026, 10, 26, 17)
    assert days_late(friday, datetime(2026, 10, 26, 16, 30), "Europe/London") == 3


@given(MOMENTS, st.integers(0, 400), st.sampled_from(ZONES))
def test_each_day_late_ends_on_a_calendar_day(due, days, zone):
    end = add_days(due, days, zone)
    assert days_late(due, end, zone) == days
    assert days_late(due, end + timedelta(seconds=1), zone) == days + 1
