import re
from collections import Counter

from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from streamproc import Senses
from streamproc.cli.main import cli
from streamproc.posts.record import Deletion, Post
from streamproc.senses.corrections.edits import Alias, edited
from streamproc.senses.labelling.allowance import Allowance
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.labelling.passed_over import (
    MOST_WORDS,
    PassedOverCounter,
    commonest,
    sightings,
)
from streamproc.senses.model import Model


def counted(*batches, term="ford"):
    """A batch is a list of posts, texts and deletions."""
    counter, matcher = PassedOverCounter(), TermMatcher([Model("other"), Model(term)])
    for batch in batches:
        posts = [Post("", x) if isinstance(x, str) else x for x in batch if type(x) is not Deletion]
        counter.add(matcher.match(posts), [each for each in batch if type(each) is Deletion])
    return counter.counts(term)


def test_words_that_start_with_the_term_and_tags_that_hold_it_are_counted_by_post():
    texts = ["Fords, FORDS", "two fords", "@fordservice hi", "#myfordfiesta_st!", "I can afford it"]
    expected = {"fords": 2, "@fordservice": 1, "#myfordfiesta_st": 1}
    assert counted(texts) == counted([*texts, *["nothing"] * 20]) == expected


def test_nothing_is_counted_in_a_labelled_post_or_in_a_link():
    assert counted(["Ford makes Fords", "#FordFiesta #fordst", "https://example.com/fords"]) == {}


def test_a_name_of_two_words_is_seen_inside_a_tag():
    found = counted(["#cocacolalife", "Coca Colas", "cocacolas"], term="coca-cola")
    assert found == {"#cocacolalife": 1, "coca colas": 1}


@given(st.lists(st.text("ab #", max_size=12), max_size=8))
def test_the_counts_are_those_of_a_regular_expression(texts):
    expected = Counter(
        word
        for text in texts
        if not re.search(r"\bab\b", text)
        for word in set(re.findall(r"(?<!\w)#\w*ab\w*|\bab\w+", text))
    )
    assert counted(texts, term="ab") == expected


def test_a_word_goes_with_its_post_or_its_account_until_another_post_has_it():
    posts = [Post("1", "fordone"), Post("2", "fordtwo", "ann"), Post("3", "fordthree", "bob")]
    deletions = [Deletion("1"), Deletion.of_account("ann")]
    assert counted(posts, deletions) == counted([*posts, *deletions]) == {"fordthree": 1}
    assert "fordone" in counted(posts, deletions, [Post("4", "fordone")])


def test_only_the_commonest_words_are_held():
    rare = [f"fordx{at}" for at in range(3 * MOST_WORDS)]
    found = counted(["fords", "fords"], rare)
    assert (len(found), found["fords"]) == (MOST_WORDS, 2)


def test_a_word_that_is_added_as_a_spelling_is_found_and_no_longer_shown():
    counts = counted(["fords", "@fordservice", "@fordservice", "#fordfiesta"])
    assert [*commonest(Model("ford"), counts)] == ["@fordservice", "#fordfiesta", "fords"]
    model = edited(Model("ford"), [Alias("@fordservice"), Alias("fords")])
    assert commonest(model, counts) == {"#fordfiesta": 1}


def test_past_its_allowance_a_stream_estimates_the_counts():
    matches = TermMatcher([Model("ford")]).match([Post("", "fords")] * 1000)
    assert sightings(matches, Allowance(most=20, each_second=0)) == [("ford", "fords", 1000, 0)]


def test_the_words_are_shown_after_learning_and_after_labelling_a_file(tmp_path):
    texts = ["a Ford", "two Fords", "Fords", "@fordservice hi"]
    expected = {"fords": 2, "@fordservice": 1}
    assert Senses.learn(texts, ["ford"]).describe("ford").passed_over == expected

    posts, model = tmp_path / "posts.jsonl", str(tmp_path / "model")
    posts.write_text("".join(f'{{"id": "{at}", "text": "{x}"}}\n' for at, x in enumerate(texts)))
    CliRunner().invoke(cli, ["label", str(posts), "--term", "ford", "--save-model", model])
    assert (
        "fords (2), @fordservice (1)"
        in CliRunner().invoke(cli, ["senses", "--model", model]).output
    )
