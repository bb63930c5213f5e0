import copy
import json
import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.posts.checks import MAX_TEXT
from streamproc.posts.messages import read_messages
from streamproc.posts.record import Batch, Deletion, Post, ReadOptions, for_python
from tests.posts.samples import (
    ACCOUNT_DELETIONS,
    CONTROL_LINES,
    DELETIONS,
    POSTS,
    TIME,
    jetstream,
    v1,
)


def read(*values, **options):
    messages = [v if isinstance(v, bytes | None) else json.dumps(v).encode() for v in values]
    return read_messages(messages, ReadOptions(**options))


@pytest.mark.parametrize(("value", "post"), POSTS.values(), ids=POSTS)
def test_each_format_gives_the_full_text_id_author_and_time(value, post):
    assert read(value) == Batch([post])
    assert read([value, value]) == Batch([post, post])


@pytest.mark.parametrize(("value", "id"), DELETIONS.values(), ids=DELETIONS)
def test_each_kind_of_deletion_names_its_post(value, id):
    assert read(value) == Batch(deletions=[Deletion(id)])


@pytest.mark.parametrize(("value", "account"), ACCOUNT_DELETIONS.values(), ids=ACCOUNT_DELETIONS)
def test_each_kind_of_account_deletion_names_the_account_of_its_posts(value, account):
    expected = Batch(deletions=[Deletion.of_account(account, TIME)])
    assert read(value) == read([value]) == expected
    posts = read(POSTS["v2 line"][0], jetstream).posts
    assert account in [post.account for post in posts]


def test_posts_and_deletions_keep_their_order_and_their_messages():
    post, deletion, places = b'{"id": "1", "text": "a"}', b'{"id": "1", "status": "deleted"}', []
    messages = [post, deletion, b"?", b"[%s,%s,%s]" % (post, deletion, post), post]
    assert read_messages(messages, ReadOptions(), places).deleted_at == [1, 2]
    assert places == [0, 3, 3, 4]


@pytest.mark.parametrize("value", CONTROL_LINES, ids=str)
def test_control_lines_are_passed_over(value):
    assert read(value) == Batch()


def test_a_plain_post_keeps_its_text_and_gets_a_string_id():
    batch = read(
        {"id": 2**70, "text": " a &amp; <b>b</b> ", "extra": {"deep": [1]}},
        {"id": 0, "text": "", "author": 5, "time": 1777636800},
        {"id": "3", "text": "&lt;", "author": "me", "time": TIME, "author_id": "9", "id_str": "4"},
        {"id": "4", "text": "&lt;", "username": "me", "created_at": "2026-05-01 14:00+02:00"},
    )
    assert batch.posts == [
        Post(str(2**70), " a &amp; <b>b</b> "),
        Post("0", "", "5", TIME),
        Post("3", "&lt;", "me", TIME, author_id="9"),
        Post("4", "&lt;", "me", TIME),
    ]


def test_a_post_without_an_id_gets_one_from_its_content():
    first, again, other = read(
        {"text": "a"}, {"Text": "a", "n": 1}, {"text": "a", "author": "b"}
    ).posts
    assert first.id == again.id != other.id


def test_an_envelope_is_told_from_a_post_with_a_field_of_that_name():
    batch = read({"message": "ok", "data": [{"text": "a"}]}, {"id": 1, "body": "b", "data": {}})
    assert [post.text for post in batch.posts] == ["a", "b"]


def test_an_id_that_went_through_a_float_is_not_passed_off_as_exact():
    bare, linked = read(
        {"id": 1.85e18, "text": "a"},
        {"id": 1.85e18, "text": "a", "url": "https://x.com/a/status/1850000000000000123"},
    ).posts
    assert bare.id == read({"text": "a"}).posts[0].id
    assert linked.id == "1850000000000000123"


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (None, "empty message"),
        (b" \n", "empty message"),
        (b"apple pie", "not valid JSON"),
        (b'{"id": "1", "text": "caf\xe9"}', "not valid UTF-8"),
        (b'{"id": "1", "text": null}', "text is null"),
        (b'{"id": "1", "text": 5}', "text is a number"),
        (b'{"id": ["1"], "text": "a"}', "id is a list"),
        (b'{"id": "1", "blurb": "a"}', "no text among the fields 'id', 'blurb'"),
        (b'"apple"', "a string, not a post"),
        (b'{"status": "deleted"}', "without an exact id"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"text": "a", "id": "1", "x": ' + b"[" * 100_000, "nested too deeply"),
        (b'{"data":' * 100 + b"{}" + b"}" * 100, "nested too deeply"),
        (b'{"text": "a", "id": ' + b"9" * 5000 + b"}", "too long"),
        (b'{"id": "1", "text": "' + b"a" * 10_000_000 + b'"}', "longer than 100,000"),
        (b'{"id": "1", "text": "a", "x": "' + b"a" * 2**24 + b'"}', "larger than 16 MiB"),
        (b'{"id": "1", "text": "a", "fields": {"x": %s}}' % (b"[" * 40 + b"]" * 40), "32 deep"),
        ({"id": "1", "text": "a", "fields": {"x": "b" * 100_000}}, "kept fields are larger"),
        ({"id": "1", "text": "a", "author": "b" * 1001}, "author is longer"),
        ({"id": "1", "text": "a", "time": "01/02/2026"}, "--day-first or --month-first"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_a_dead_letter_between_posts_that_are_read(message, reason):
    batch = read({"text": "before"}, message, {"text": "after"})
    assert [post.text for post in batch.posts] == ["before", "after"]
    [letter] = batch.dead_letters
    assert letter.place == 1
    assert reason in letter.reason


def test_a_bad_item_costs_a_message_none_of_its_other_posts():
    batch = read([{"text": "a"}, 5, {"text": None}, {"text": "b"}])
    assert [post.text for post in batch.posts] == ["a", "b"]
    assert [x.reason for x in batch.dead_letters] == ["item 2: a number, not a post (and 1 more)"]


def test_a_post_cut_in_a_surrogate_pair_is_repaired():
    event = copy.deepcopy(jetstream)
    event["commit"]["record"]["text"] = "cut \ud83d"
    batch = read({"id": "1", "text": "cut \ud83d"}, {**v1, "text": "cut \ud83d"}, event)
    assert [post.text for post in batch.posts] == ["cut \ufffd"] * 3


@pytest.mark.parametrize("piece", ["<", "<a", "<br ", "</p> ", "&#", "&a"])
def test_markup_built_to_slow_a_pattern_is_read(piece):
    content = piece * (MAX_TEXT // len(piece))
    assert len(read({"id": "1", "account": {}, "content": content}).posts) == 1


def test_flags_choose_and_keep_fields_also_nested_ones():
    tweet = {**v1, "user": {"screen_name": "baker", "name": "A Baker", "followers": 3}}
    [post] = read(tweet, author_column="user.name", keep=("user.followers", "absent")).posts
    assert (post.author, post.fields) == ("A Baker", {"user.followers": 3, "absent": None})
    [post] = read(
        {"key": 4, "Blurb": "hi", "text": "no"}, text_column="blurb", id_column="key"
    ).posts
    assert post == Post("4", "hi")


RECORD = {"id": 1, "text": "a", "author": "b", "time": TIME, "shop": {"city": "Oslo"}, "n": None}


@pytest.mark.parametrize("record", [RECORD, jetstream, v1], ids=["plain", "jetstream", "v1"])
def test_a_star_keeps_every_field(record):
    assert [post.fields for post in read(record, [record], keep=("*",)).posts] == [record] * 2


def test_keeping_fields_needs_no_general_reader(monkeypatch):
    monkeypatch.delattr("streamproc.posts.formats.json.objects.Collector.add")
    [post] = read(RECORD, keep=("shop.city", "N")).posts
    assert post.fields == {"shop.city": "Oslo", "N": None}
    assert read(msgspec.json.encode(post)).posts == [post]


def test_keeping_every_field_does_not_cost_a_long_post():
    [post] = read(RECORD | {"text": "я" * MAX_TEXT}, keep=("*",)).posts
    assert post.fields.keys() == RECORD.keys() - {"text"}


def test_a_field_to_keep_that_no_post_has_is_warned_of_once(caplog):
    for _ in range(2):
        read({"id": 2, "text": "b"}, RECORD, keep=("shopp", "n", "shop"))
    [warning] = caplog.messages
    assert re.search("'shopp'.*Is it 'shop'", warning)


def test_a_reason_for_python_names_no_flag():
    batch = read({"blurb": "a"}, {"text": "a", "time": "01/02/2026"}, b'{"text": "\xe9"}')
    reasons = [letter.reason for letter in batch.dead_letters]
    assert ["--" in reason for reason in reasons] == [True] * 3
    assert "--" not in "".join(map(for_python, reasons))


def test_our_own_output_reads_back_the_same():
    values = [
        value for value, _ in (*POSTS.values(), *DELETIONS.values(), *ACCOUNT_DELETIONS.values())
    ]
    for options in ({}, {"keep": ("lang", "user")}):
        batch = read(*values, {"text": "&amp;", "reply_to": 4}, **options)
        written = map(msgspec.json.encode, [*batch.posts, *batch.deletions])
        assert read(*written) == batch


any_text = st.text(st.characters(), max_size=8) | st.sampled_from(
    ["", "\ud83d", TIME, "2026-13-01T12:00:00Z", "0001-01-01T00:00:00+05:00", "1/2/3", "deleted"]
)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(any_text, inner, max_size=2),
    max_leaves=4,
)


ENVELOPES = [
    json.loads(line)
    for path in sorted((Path(__file__).parent / "cases").glob("*.jsonl"))
    for line in path.read_bytes().splitlines()[::3]
]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@settings(max_examples=600)
@given(st.data())
def test_any_damage_to_any_format_gives_sound_posts_or_dead_letters(data):
    plain = {"id": "1", "text": "a", "author": "b", "time": TIME, "lang": "en", "fields": {"n": 1}}
    samples = [
        plain,
        *ENVELOPES,
        *(
            value
            for value, _ in (*POSTS.values(), *DELETIONS.values(), *ACCOUNT_DELETIONS.values())
        ),
    ]
    value = copy.deepcopy(data.draw(st.sampled_from(samples)))
    holder, key = data.draw(st.sampled_from(list(places(value))))
    holder[key] = data.draw(any_json)
    batch = read(value)
    msgspec.json.encode([batch.posts, batch.deletions, batch.dead_letters])
    for post in batch.posts:
        assert msgspec.convert(msgspec.structs.asdict(post), Post).id
        assert post.time is None or re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", post.time)


@settings(max_examples=300)
@given(
    st.fixed_dictionaries(
        {"id": any_text | st.integers(), "text": any_text},
        optional=dict.fromkeys(
            [
                *("author", "time", "lang", "url", "user", "Date", "date", "link", "status", "did"),
                *("author_id", "createdAt", "title", "account", "name", "post_id"),
            ],
            any_text | st.none(),
        ),
    )
)
def test_a_plain_post_is_the_same_alone_and_in_a_list(value):
    """Alone it meets the typed decoder, and in a list the general reader."""
    assert read(value).posts == read([value]).posts
    assert read(value, keep=("*", "link")).posts == read([value], keep=("*", "link")).posts
