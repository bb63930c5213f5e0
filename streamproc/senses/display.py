"""Senses as a notebook shows them: a table, and a picture of each term's senses and topics."""

from collections.abc import Sequence
from html import escape
from itertools import chain, cycle, repeat

from streamproc.senses.summary import TermSummary

# Okabe and Ito's colours, which people with any colour vision can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_WIDTH, _NAMES_WIDTH, _BARS_WIDTH, _ROW = 640, 220, 370, 22
_KEYWORDS, _LONGEST_NAME, _LONGEST_POST = 8, 30, 140


def as_html(summaries: Sequence[TermSummary], left_out: int = 0) -> str:
    more = f"<p>and {left_out:,} more terms</p>" if left_out else ""
    return "".join(map(_term, summaries)) + more or "<p>No terms are tracked.</p>"


def _term(summary: TermSummary) -> str:
    state = f"learnt from {summary.sample_size:,} posts" if summary.model else "too few posts"
    title = f"<h4>{_text(summary.term)} <small>({state})</small></h4>"
    return title + (_picture(summary) + _table(summary) if summary.senses else "")


def _picture(summary: TermSummary) -> str:
    """A bar for each sense, divided into its topics."""
    widest, parts = max(sense.share for sense in summary.senses) or 1, []
    for row, (sense, colour) in enumerate(zip(summary.senses, cycle(_COLOURS))):
        left, top, length = float(_NAMES_WIDTH), row * _ROW, _BARS_WIDTH * sense.share / widest
        whole = sum(topic.share for topic in sense.topics)
        pieces = [
            (t.share / whole, f"{t.id}: {_keywords(t.keywords)}") for t in sense.topics if whole
        ]
        for part, title in pieces or [(1, sense.id)]:
            parts.append(
                f'<rect x="{left:.1f}" y="{top + 3}" width="{max(length * part - 1, 0):.1f}" '
                f'height="{_ROW - 6}" fill="{colour}"><title>{escape(title)}</title></rect>'
            )
            left += length * part
        name, line = escape(_cut(sense.name, _LONGEST_NAME)), top + _ROW - 7
        parts.append(f'<text x="{_NAMES_WIDTH - 8}" y="{line}" text-anchor="end">{name}</text>')
        parts.append(f'<text x="{left + 5:.1f}" y="{line}">{sense.share:.0%}</text>')
    return (
        f'<svg class="tex2jax_ignore mathjax_ignore" role="img" width="{_WIDTH}" '
        f'height="{_ROW * len(summary.senses)}" fill="currentColor" font-size="12" '
        f'aria-label="The senses of {escape(summary.term)}">{"".join(parts)}</svg>'
    )


def _table(summary: TermSummary) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        styles = chain(["text-align:left;white-space:nowrap"], repeat("text-align:left"))
        inside = "".join(map(f'<{tag} style="{{}}">{{}}</{tag}>'.format, styles, map(_text, cells)))
        return f"<tr>{inside}</tr>"

    rows = [row("th", ("sense", "name", "share", "keywords", "example"))]
    for sense in summary.senses:
        example = _cut(sense.examples[0].text, _LONGEST_POST) if sense.examples else ""
        keywords = _keywords(sense.keywords)
        rows.append(row("td", (sense.id, sense.name, f"{sense.share:.0%}", keywords, example)))
    return f"<table>{''.join(rows)}</table>"


def _text(text: str) -> str:
    """Jupyter would set whatever stands between two dollar signs as mathematics."""
    return f'<span class="tex2jax_ignore mathjax_ignore">{escape(text)}</span>'


def _keywords(keywords: Sequence[str]) -> str:
    return ", ".join(keywords[:_KEYWORDS])


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
