"""The client, against a service that pages, throttles and fails."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiment.prolific import transport
from experiment.prolific.api import Api
from experiment.prolific.money import money, to_cents
from experiment.prolific.transport import Transport, is_private_channel
from stimuli.support.errors import UserError
from tests.experiment.prolific.mock import new_id


@pytest.fixture
def api(mock):
    return Api(Transport.from_environment())


@pytest.mark.parametrize("says_when_last", [True, False])
@pytest.mark.parametrize("count", [0, 3, 7])
def test_every_page_is_read_and_no_link_is_followed(api, mock, count, says_when_last):
    mock.says_when_last = says_when_last
    ids = [mock.submit("s", new_id(), "AWAITING_REVIEW")["id"] for _ in range(count)]
    assert [one.id for one in api.submissions("s") if one.awaits_review] == ids
    assert set(mock.requests) == {"GET /submissions/"}


def test_a_list_may_hold_only_what_the_spec_requires(api, mock):
    mock.not_in_pages, mock.not_in_rows = {"_links", "meta"}, {"status"}
    for _ in range(4):
        mock.submit("s", "abc", "APPROVED")["bonus_payments"].append(50.0)
    assert [(one.is_paid, one.bonus_payments) for one in api.submissions("s")] == [(True, [50])] * 4
    mock.not_in_rows.add("id")
    found = api.with_bonuses(api.submissions("s"))
    assert [(one.status, one.bonus_payments) for one in found] == [("unknown", None)] * 4


def test_a_listing_that_ends_early_is_an_error(api, mock):
    mock.fail("submissions", {"results": [], "_links": {"next": {"href": None}}, "meta": {"count": 4}})
    with pytest.raises(UserError, match="0 of 4"):
        api.submissions("s")


def test_rate_limits_and_outages_are_waited_out_but_not_for_ever(api, mock):
    mock.fail("cost", ({"error": {"detail": "Slow down."}}, 429), times=2)
    mock.fail("cost", ("<html>Bad gateway</html>", 502))
    assert api.cost(100, 1) == 133
    mock.fail("cost", ("<html>Bad gateway</html>", 502), times=9)
    with pytest.raises(UserError, match="HTTP 502 <html>Bad gateway"):
        api.cost(100, 1)
    assert mock.count("cost") == 8


@pytest.mark.parametrize("reply", ["<html>Hello</html>", {"total_cost": "much"}, {}])
def test_an_unexpected_reply_is_named(api, mock, reply):
    mock.fail("cost", reply)
    with pytest.raises(UserError, match="not as expected"):
        api.cost(100, 1)


def test_a_redirect_is_not_followed(api, mock):
    mock.fail("cost", ("", 307, {"Location": mock.next_link}), times=9)
    with pytest.raises(UserError, match="HTTP 307"):
        api.cost(100, 1)
    assert mock.count("elsewhere") == 0


@pytest.mark.parametrize("token", ["a-wrong-secret", "a-wrong-secret\nmore"])
def test_the_token_is_in_no_message(token):
    with pytest.raises(UserError, match="PROLIFIC_TOKEN") as caught:
        Api(Transport(token, os.environ[transport.ADDRESS_VARIABLE])).filters()
    assert "secret" not in caught.value.message


def test_plain_http_is_for_loopback_alone():
    assert all(map(is_private_channel, ["https://a.invalid", "http://127.0.0.1:1/x", "http://[::1]:1"]))
    for address in [
        "http://a.invalid",
        "http://127.0.0.1.invalid",
        "http://127.0.0.1@a.invalid",
        "a.invalid",
    ]:
        with pytest.raises(UserError, match="https://"):
            Transport("token", address)  # Connects to nothing.


@given(st.integers(0, 10**8))
def test_money_survives_being_written_and_read(cents):
    assert to_cents(money(cents)) == to_cents(cents / 100) == cents


@pytest.mark.parametrize("text", ["-1", "1.005", "1,000", "1e2", "nan", "50p", "", True])
def test_a_doubtful_sum_is_refused(text):
    with pytest.raises(ValueError, match="not a sum of money"):
        to_cents(text)
