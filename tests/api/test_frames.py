from datetime import datetime

import narwhals as nw
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc import Entities, Senses, StreamprocError, edits
from streamproc.posts import frames
from streamproc.posts.record import ReadOptions
from streamproc.posts.values import read_any
from tests.entities.conftest import demo_kb  # noqa: F401
from tests.senses.corrections.systems import POSTS

CAR, CAT, BOTH = (
    "Jaguar engine and gearbox",
    "jaguar prey in the jungle",
    "jaguar cubs, puma trainers",
)
TEXTS = [CAR, None, "no term here", BOTH, "", CAT]
LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
each_library = pytest.mark.parametrize("make", LIBRARIES.values(), ids=LIBRARIES)


def columns(frame):
    found = nw.from_native(frame)
    return {
        name: [
            None if missing else x
            for x, missing in zip(
                found[name].to_list(), found[name].is_null().to_list(), strict=True
            )
        ]
        for name in found.columns
    }


@each_library
def test_every_row_comes_back_in_order_with_its_labels_beside_it(senses, make):
    frame = make({"likes": list(range(6)), "text": TEXTS})
    labelled = senses.label(frame)
    found = columns(labelled)
    assert type(labelled) is type(frame)
    assert list(columns(frame)) == ["likes", "text"]
    assert list(found) == [
        "likes", "text", "term", "status", "sense", "name", "confidence", "evidence", "model",
    ]  # fmt: skip
    assert found["likes"] == [0, 1, 2, 3, 3, 4, 5]
    assert found["name"] == ["car", None, None, "cat", "shoes", None, "cat"]
    labels = senses.label(TEXTS)
    for name in ("term", "sense", "confidence", "evidence", "model"):
        assert [x for x in found[name] if x is not None] == [label[name] for label in labels]


@pytest.mark.parametrize(
    "texts",
    [
        pd.Series(TEXTS),
        pd.Series(TEXTS, dtype="category"),
        pd.Series([x or float("nan") for x in TEXTS], dtype=object),
        pl.Series(TEXTS),
        pl.LazyFrame({"text": TEXTS}),
        pa.array(TEXTS),
        pa.chunked_array([TEXTS[:2], TEXTS[2:]]),
        pa.record_batch({"text": TEXTS}),
    ],
    ids=lambda texts: type(texts).__name__,
)
def test_a_series_or_any_kind_of_frame_gives_a_frame(senses, texts):
    found = columns(senses.label(texts))
    assert found["text"][0] == CAR
    assert found["name"] == ["car", None, None, "cat", "shoes", None, "cat"]


@pytest.mark.parametrize(
    "index",
    [[9, 7, 7, 3, 1, 1], list("abcdef"), pd.MultiIndex.from_product([["x", "y"], [1, 2, 3]])],
)
def test_pandas_keeps_its_index_and_types(senses, index):
    frame = pd.DataFrame({"body": TEXTS, 7: pd.Categorical("aabbcc"[at] for at in range(6))}, index)
    labelled = senses.label(frame)
    pd.testing.assert_frame_equal(
        labelled[frame.columns], frame.iloc[[0, 1, 2, 3, 3, 4, 5]], check_column_type=False
    )
    assert senses.label(frame.body).index.equals(labelled.index)
    assert labelled["model"].dtype == "Int64"


@each_library
def test_a_column_of_the_users_is_never_replaced(senses, make):
    found = columns(senses.label(make({"text": [CAR], "name": ["Ann"], "label_name": ["x"]})))
    assert [found[x] for x in ("name", "label_name", "label_label_name")] == [
        ["Ann"],
        ["x"],
        ["car"],
    ]


@each_library
@pytest.mark.parametrize("texts", [[], [None], ["no term"]])
def test_a_frame_with_no_labels_has_their_columns(senses, make, texts):
    assert columns(senses.label(make({"text": texts})))["sense"] == [None] * len(texts)


@each_library
def test_a_frame_is_learnt_from_as_its_posts_are(make):
    frame = make(
        {
            "key": [post.id for post in POSTS],
            "said": [post.text for post in POSTS],
            "who": [post.author for post in POSTS],
            "created_at": [datetime(2026, 5, 1, 12)] * len(POSTS),
        }
    )
    named = {"id_column": "key", "text_column": "said", "author_column": "who"}
    senses = Senses.learn(frame, ["jaguar"], **named)
    expected = [label.sense for label in Senses.learn(POSTS, ["jaguar"]).label(POSTS)]
    assert columns(senses.label(frame, **named))["sense"] == expected
    assert {post.time for post in senses.repository.sample("jaguar")} == {"2026-05-01T12:00:00Z"}


@pytest.mark.parametrize("ids", [{"id": [17, 18]}, {"tweet_id": [2**62, 2**62 + 1]}, {}])
def test_a_row_can_be_answered(senses, ids):
    frame = pd.DataFrame({"text": [CAR, CAR + " &amp; wheels"], "author": ["ann", None], **ids})
    senses.correct("jaguar", edits.Answer(frame.iloc[1], "team"))
    labelled = senses.label(frame)
    assert labelled.iloc[1][["name", "confidence", "evidence"]].tolist() == ["team", 1, []]
    assert [senses.explain("jaguar", row).cause for _, row in labelled.iterrows()] == [
        "weights",
        "answer",
    ]


@each_library
def test_each_sense_has_a_column_of_likelihoods(senses, make):
    found = columns(senses.label(make({"text": [CAR, None, "puma trainers"]}), likelihoods=True))
    assert found["likelihood_car"] == [found["confidence"][0], None, None]
    assert found["likelihood_shoes"] == [None, None, 1]
    assert sum(found[f"likelihood_{x}"][0] for x in ("car", "cat", "team")) == pytest.approx(
        1, 0.01
    )


@pytest.mark.parametrize(
    ("frame", "named", "cause"),
    [
        ({"a": [1], "b": [2]}, {}, "text_column="),
        ({"text": [CAR]}, {"text_column": "body"}, "no column 'body'"),
        ({"text": [CAR, "a" * 100_001]}, {}, "row 1, counting from 0"),
        ({"text": [CAR], "date": ["01/02/2026"]}, {}, "day_first=True"),
    ],
)
def test_an_error_gives_its_cause_and_advises_no_flag(frame, named, cause):
    with pytest.raises(StreamprocError, match=cause) as raised:
        Senses.learn(pd.DataFrame(frame), ["jaguar"], **named)
    assert "--" not in str(raised.value)


@each_library
def test_mentions_come_row_for_row(demo_kb, make):  # noqa: F811
    texts = ["Jaguar and Land Rover build cars", None, "nothing at all"]
    (links, _) = Entities(demo_kb).link(texts)
    found = columns(Entities(demo_kb).link(make({"text": texts})))
    assert len(links.mentions) > 1
    assert found["mention"] == [*(mention.text for mention in links.mentions), None, None]
    assert found["start"] == [*(mention.start for mention in links.mentions), None, None]
    assert found["text"] == [texts[0]] * len(links.mentions) + texts[1:]


@given(st.lists(st.sampled_from(TEXTS), min_size=1, max_size=9))
def test_rows_stay_lined_up_across_batches(named, texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(frames, "BATCH_POSTS", 4)
        labelled = named.label(pl.DataFrame({"text": texts}).with_row_index())
    expected = [
        (row, name)
        for row, text in enumerate(texts)
        for name in {CAR: ["car"], CAT: ["cat"], BOTH: ["cat", "shoes"]}.get(text, [None])
    ]
    assert labelled.select("index", "name").rows() == expected


def test_an_id_in_the_index_is_used_and_the_index_stays(senses):
    frame = pd.DataFrame({"id": [7, 8], "author": ["ann", "bob"], "text": [CAR, CAT]})
    for posts in (frame.set_index("id"), frame.set_index(["author", "id"])["text"]):
        [batch] = read_any(posts, ReadOptions())
        assert [post.id for post in batch.posts] == ["7", "8"]
        labelled = senses.label(posts)
        assert labelled.index.equals(posts.index)
        assert "id" not in labelled


def test_a_column_is_given_by_the_number_that_pandas_calls_it(senses):
    frame = pd.DataFrame([[CAR, CAT]])
    found = [senses.label(frame, text_column=number)["name"].tolist() for number in (0, 1)]
    assert found == [["car"], ["cat"]]


@pytest.mark.parametrize(
    ("posts", "column", "reason"),
    [
        (pd.DataFrame({"text": [CAR]}), 0, "no column 0"),
        (pl.DataFrame({"text": [CAR]}), 1, "no column 1"),
        ([{"text": CAR}], 0, "Only a frame"),
        (pd.DataFrame([[CAR, CAT]], columns=["text", "text"]), "text", "Several columns"),
        (pa.table([[CAR], [CAT]], names=["text", "text"]), "text", "Several columns"),
    ],
)
def test_a_column_that_is_missing_or_repeated_is_named(senses, posts, column, reason):
    with pytest.raises(StreamprocError, match=reason):
        senses.label(posts, text_column=column)
