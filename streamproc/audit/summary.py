"""An audit in sentences that can be pasted into a report."""

import math

from streamproc.audit.intervals import Estimate
from streamproc.audit.record import Audit


def summary_of(audit: Audit, first_model: int) -> str:
    count, period = audit.count, ""
    if audit.since and audit.until:
        first, last = audit.since[:10], audit.until[:10]
        period = f" on {first}" if first == last else f" from {first} to {last}"
    feed = "the feed is empty"
    if audit.feed:
        feed = f"the feed of {audit.feed:,} has a precision of {percentages(audit.precision)}"
        feed += f" and a recall of {percentages(audit.recall)}" if count.value else ""
    models = f"model {audit.model}"
    if first_model != audit.model:
        models = f"models {first_model} to {audit.model}"
    sentences = [
        f'Of {audit.posts:,} posts with "{audit.term}"{period}, about {count.value:,.0f} '
        f'({count.low:,.0f} to {count.high:,.0f}) have the meaning "{audit.name}", and {feed}.',
        f"The ranges are 95% intervals for the labels of {models}, from a stratified random sample "
        f"of {audit.judged:,} posts judged blind by {audit.judge}"
        + (f" ({audit.skipped:,} more got no answer)." if audit.skipped else "."),
    ]
    if audit.by == "teacher":
        sentences.append("The figures are agreement with that model, which may itself be wrong.")
    if audit.left_out:
        sentences.append(f"Posts that have taught the model are left out: {audit.left_out:,}.")
    return " ".join(sentences)


def percentages(estimate: Estimate) -> str:
    """The interval is rounded outwards.

    >>> percentages(Estimate(0.9, 0.817, 0.952))
    '90% (81% to 96%)'
    """
    low, high = (round(100 * end, 6) for end in (estimate.low, estimate.high))
    return f"{estimate.value:.0%} ({math.floor(low)}% to {math.ceil(high)}%)"
