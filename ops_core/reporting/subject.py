"""The answer in one line, and the labels that qualify it."""

from collections import Counter

from ops_core.access.call import Verdict
from ops_core.reporting.bulletin import Bulletin
from ops_core.reporting.wording import VERDICT_WORDS, full_day, one_line


def labels(bulletin: Bulletin) -> dict[str, str]:
    """Each label that applies, with what it means."""
    examples = any(operation.example for operation in bulletin.plan.operations.values())
    candidates = (
        (bulletin.revision > 1, "AMENDED", f"revision {bulletin.revision} replaces the earlier report"),
        (bulletin.plan.site.simulated, "SIMULATED", "invented weather, not for sailing"),
        (bulletin.replay, "REPLAY", "a past night, not for sailing"),
        (examples, "EXAMPLE LIMITS", "not yet your vessels’ own"),
    )
    return {label: meaning for applies, label, meaning in candidates if applies}


def _answer_for(bulletin: Bulletin, day: int) -> str:
    calls = [calls[day] for calls in bulletin.calls.values()]
    counts = Counter(call.verdict for call in calls)
    if len(counts) > 1:
        return ", ".join(f"{counts[verdict]} {word}" for verdict, word in VERDICT_WORDS.items() if counts[verdict])
    call, word = calls[0], VERDICT_WORDS[calls[0].verdict]
    if len(calls) > 1:
        return f"all {word}"
    if call.verdict in (Verdict.GO, Verdict.MARGINAL) and call.depart_at:
        return f"{word} {bulletin.local.clock(call.depart_at)}"
    return word


def subject(bulletin: Bulletin, window_lost: bool) -> str:
    """A phone shows the first forty or so characters, so the date comes last."""
    answers = [
        f"{bulletin.local.day_name(day)} {_answer_for(bulletin, number)}"
        for number, day in enumerate(bulletin.days[:2])
    ]
    answer = "; ".join(answers + ["window lost"] * window_lost) or "wind and wave forecast"
    prefix = "".join(f"[{label}] " for label in labels(bulletin))
    return f"{prefix}{one_line(bulletin.plan.name, 60)}: {answer} ({full_day(bulletin.local.today)})"


def preview(bulletin: Bulletin) -> str:
    """What an inbox shows after the subject: the names behind its counts, for the first day with a start."""
    for number, day in enumerate(bulletin.days[:2]):
        calls = [calls[number] for calls in bulletin.calls.values() if calls[number].verdict is not Verdict.NO_START]
        if calls:
            named = (f"{bulletin.title_of(call.operation)} {VERDICT_WORDS[call.verdict]}" for call in calls)
            return one_line(f"{bulletin.local.day_name(day).capitalize()}: {', '.join(named)}.")
    return ""
