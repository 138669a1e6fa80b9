import email
import email.policy
from dataclasses import replace

import pytest

from ops_core.reporting.message import compose, compose_notice
from ops_core.reporting.report import render_report
from tests.support.bulletins import build_bulletin, visible_text
from tests.support.scenarios import ISSUED_AT, build_plan

ENVELOPE = ("Windows <windows@example.org>", "planner@example.org", "<1@example.org>", ISSUED_AT)


@pytest.fixture(scope="module")
def report():
    return render_report(build_bulletin(plan=build_plan(name="Nordsøen")))


def parsed(message):
    return email.message_from_bytes(message, policy=email.policy.default)


def content(part):
    return part.get_content().replace("\r\n", "\n")


def test_text_and_html_are_alternatives_with_the_chart_inline_and_the_csv_attached(report):
    message = parsed(compose(report, *ENVELOPE))
    parts = {part.get_content_subtype(): part for part in message.walk()}
    assert list(parts) == ["mixed", "alternative", "plain", "related", "html", "png", "csv"]
    assert [content(parts[kind]) for kind in ("plain", "csv")] == [report.text, report.csv]
    assert content(parts["html"]).strip() == report.html.strip()
    assert {parts["png"]["Content-ID"].strip("<>"): parts["png"].get_content()} == report.images
    assert parts["csv"].get_filename() == "kish-20250106T0300Z-r1.csv"


def test_the_headers_name_one_recipient(report):
    message = parsed(compose(report, *ENVELOPE))
    assert (message["From"], message["To"], message["Message-ID"], message["Date"].datetime) == ENVELOPE
    assert (message["Subject"], message["Cc"]) == (report.subject, None)


def test_a_message_is_the_same_seven_bit_lines_every_time(report):
    message = compose(report, *ENVELOPE)
    assert message == compose(report, *ENVELOPE)
    assert message.isascii()
    assert max(map(len, message.split(b"\r\n"))) <= 78


def test_an_abridged_email_carries_the_whole_report(report):
    *_, page = parsed(compose(replace(report, abridged=True), *ENVELOPE)).iter_attachments()
    assert content(page).strip() == report.standalone_html.strip()


@pytest.mark.parametrize("name", ["Kish\r\nBcc: other@example.org", "=?utf-8?q?Kish=0ABcc:_other@example.org?="])
def test_a_name_cannot_add_a_header(name):
    message = parsed(compose_notice(name, "The disk is full.", *ENVELOPE))
    assert message["Bcc"] is None
    assert "\n" not in message["Subject"]


def test_a_notice_says_that_there_is_no_report_and_why():
    message = parsed(compose_notice("Kish <b>Bank</b>", "<data> is locked.", *ENVELOPE))
    assert message["Subject"] == "[NO REPORT] Kish <b>Bank</b>: the forecast run failed (Mon 6 Jan 2025 03:00 UTC)"
    for text in (content(message.get_body(("plain",))), visible_text(content(message.get_body(("html",))))):
        assert all(words in text for words in ("Kish <b>Bank</b>", "no new calls", "<data> is locked."))
