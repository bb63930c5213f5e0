import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.text.words import Words
from streamproc.web.highlights import highlights


@pytest.mark.parametrize(
    ("text", "evidence", "marked"),
    [
        ("Apple PIE, pies and pie", ["pie"], ["PIE", "pie"]),
        ("#ApplePie https://example.com/pie", ["pie"], ["Pie"]),
        (
            "Straße &amp;&lt; cre\u0300me pie",
            ["strasse", "crème", "pie"],
            ["Straße", "cre\u0300me", "pie"],
        ),
        ("🍎🍎 apple pie crust", ["apple pie", "pie crust"], ["apple pie crust"]),
        ("我喜欢苹果手机", ["手机"], ["手机"]),
        ("apple", [], []),
    ],
)
def test_evidence_is_marked_in_the_text_as_given(text, evidence, marked):
    own, _ = highlights([text, "and apple"], [evidence, ["and", "apple"]])
    assert [text[start:end] for start, end in own] == marked


def test_no_texts_have_no_highlights():
    assert highlights([], []) == []


@given(
    st.lists(st.text(max_size=5) | st.sampled_from(["&amp;", "ß", "é", " pie ", "#"])).map("".join)
)
def test_highlights_are_in_order_apart_and_inside_the_text(text):
    (own,) = highlights([text], [Words([text]).by_post()[0][:3]])
    edges = [0, *(edge for mark in own for edge in mark), len(text)]
    assert edges == sorted(edges)
