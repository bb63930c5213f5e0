"""Exports of other tools. Every sample is model-written, in the layout that the tool has."""

import json
from contextlib import suppress
from datetime import date
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.errors import StreamprocError
from streamproc.posts.formats.tables.table import Table
from streamproc.posts.record import Post, ReadOptions, UnreadableError
from tests.posts.samples import ID, SAYS, TIME, column
from tests.posts.writers import as_csv
from tests.running import records

EXPORTS = Path(__file__).parent / "exports"
FIRST_TIME = "2026-03-01T10:01:00Z"
EPOCH = 1777636800


@pytest.fixture
def posts_of(read):
    def posts_of(name, **options):
        batch = read((EXPORTS / name).read_bytes(), name, **options)
        assert batch.dead_letters == []
        return batch.posts

    return posts_of


def test_comments_have_their_own_ids_and_not_their_posts(posts_of, streamproc):
    name = "comments_post_id.csv"
    assert column(posts_of(name), "id") == [f"c{n}" for n in range(9001, 9031)]
    label = ("label", str(EXPORTS / name), "--term", "jaguar")
    labels = records(streamproc(*label).stdout)
    assert len(labels) == 30
    assert all(each["model"] is not None for each in labels)


@pytest.mark.parametrize(
    "name", ["reddit_submissions.jsonl", "reddit_title_body.csv", "reddit_listing.json"]
)
def test_a_reddit_submission_is_its_title_and_its_body(posts_of, name):
    posts = posts_of(name)
    assert column(posts, "id") == [f"zq{n}x" for n in range(1, 7)]
    assert column(posts, "text") == [
        "Saw a jaguar on the river this morning",
        "Jaguar gearbox whine, any ideas?\n\nIt starts in third gear & fades above fifty.",
        "Which car next?\n\nTorn between a Jaguar and a hatchback.",
        "Jaguar cubs born at the reserve",
        "Old jaguar photo from my album",
        "Weekly chat\n\n> quoted line\n\nNothing on cats here.",
    ]
    assert posts[0].time == FIRST_TIME


def test_telegram_messages_are_whole_and_in_utc(posts_of):
    posts = posts_of("telegram_export.json")
    assert column(posts, "author") == [f"Member {n}" for n in range(1, 7)]
    assert (posts[0].time, posts[1].text) == (FIRST_TIME, "Photos of the #jaguar by the river")


@pytest.mark.parametrize("options", [{}, {"text_column": "Hit Sentence"}])
def test_meltwater(posts_of, options):
    posts = posts_of("meltwater.csv", **options)
    assert column(posts, "id") == [f"200000000000000010{n}" for n in range(1, 6)]
    assert column(posts, "author") == [f"made_up_{n}" for n in range(1, 6)]
    assert posts[0].text == "The new Jaguar sedan has a quiet engine and leather seats"
    assert posts[0].time == "2026-03-01T18:27:00Z"


def test_crowdtangle(posts_of):
    times = column(posts_of("crowdtangle.csv"), "time")
    assert times == [f"2026-03-0{n}T23:02:45Z" for n in range(1, 6)]


def test_apify_tiktok(posts_of):
    post = posts_of("apify_tiktok.csv")[0]
    url = "https://www.tiktok.com/@clips_1/video/7600000000000000001"
    assert (post.author, post.time, post.url) == ("clips_1", FIRST_TIME, url)


def test_like_texts_with_rounded_ids_are_told_apart_by_their_authors(posts_of):
    posts = posts_of("rounded_ids_name_column.csv")
    assert len(set(column(posts, "id"))) == 6
    assert column(posts, "author") == [f"flyer_{n}" for n in range(1, 7)]
    assert posts[0].time == "2026-02-24T11:31:00Z"


def test_ordinary_spellings_of_a_time(posts_of):
    minutes = ["03-01T10:01", "03-01T10:02", "02-24T11:35", "03-01T10:04", "03-01T10:05"]
    assert column(posts_of("time_forms.csv"), "time") == [f"2026-{each}:00Z" for each in minutes]


def test_the_escapes_of_r_are_resolved(posts_of):
    assert column(posts_of("r_escapes.csv"), "text")[:3] == [
        "jaguar sighting \U0001f406 wow",
        "my jaguar \u2764\ufe0f",
        "jaguar cub \U0001f406",
    ]


def test_youtube_threads(posts_of):
    posts = posts_of("youtube_threads.json")
    assert len(posts) == 5
    assert (posts[0].id, posts[0].author, posts[0].time) == ("Ugx1", "@viewer1", FIRST_TIME)


@pytest.mark.parametrize(
    ("saved", "text"),
    [
        ("<ed><U+00A0><U+00BD><ed><U+00B8><U+0080> caf<U+00E9>", "\U0001f600 café"),
        ("it<e2><80><99>s <dd>kept</dd> <U+ZZ>", "it’s <dd>kept</dd> <U+ZZ>"),
        ("b'it\\xe2\\x80\\x99s'", "it’s"),
        ("b'day cake and kids'\u2019'", "b'day cake and kids'\u2019'"),
    ],
)
def test_what_a_language_did_to_a_text_is_undone(read, saved, text):
    assert read(as_csv([["id", "text"], [1, saved]])).posts[0].text == text


# The text, id, author and time of row n are these. A tool's other columns are there to mislead.
T, N, A, W = SAYS + " #", ID[:-1] + "#", "baker_#", TIME
LATER = "2026-06-02 09:15:00"
TABLES = {
    "brandwatch": {
        "Query Id": "1999", "Query Name": "jaguar", "Date": "2026-05-01 12:00:00.0",
        "Title": "A wild jaguar swam ...", "Snippet": "...jaguar swam across...",
        "Url": "http://example.org/#", "Page Type": "twitter", "Language": "en", "Author": A,
        "Account Type": "Individual", "Added": LATER, "Full Name": "A Baker #", "Full Text": T,
        "Resource Id": N, "Thread Author": "cook", "Thread Id": "4", "Twitter Author ID": "7#",
        "Updated": LATER,
    },
    "talkwalker": {
        "url": "http://example.org/#", "indexed": LATER, "published": "2026-05-01 12:00:00",
        "title": "", "content": T, "title_snippet": "", "content_snippet": "jaguar swam",
        "root_url": "http://example.org", "lang": "en", "post_type": "TEXT",
        "extra_author_attributes.id": "tw:7#", "extra_author_attributes.name": A,
        "extra_author_attributes.description": "I bake bread and watch cats #",
        "extra_source_attributes.name": "Twitter", "external_id": N,
    },
    "sprinklr": {
        "UniversalMessageId": N, "SocialNetwork": "TWITTER", "SenderUserId": "7#",
        "SenderScreenName": A, "SenderListedName": "A Baker", "Sender Followers Count": "3",
        "ReceiverScreenName": "shop", "Message": T, "MessageType": "Twitter Mention",
        "CreatedTime": "Fri May 01 14:00:00 CEST 2026", "ConversationId": "4",
    },
    "apify instagram": {
        "alt": "Photo of an animal in a river #", "caption": T, "commentsCount": "3",
        "displayUrl": "http://example.org/#.jpg", "firstComment": "What a lovely cat that is #",
        "id": N, "latestComments/0/id": "5#", "latestComments/0/ownerUsername": "cook",
        "latestComments/0/text": "What a lovely cat that is #", "latestComments/0/timestamp": LATER,
        "ownerFullName": "A Baker", "ownerId": "7#", "ownerUsername": A, "timestamp": W,
    },
    "apify facebook comments": {
        "postTitle": "Our new exhibit opens", "text": T, "profileName": A, "profileId": "7#",
        "date": W, "id": N, "facebookId": "4", "facebookUrl": "http://example.org/4",
    },
    "apify youtube comments": {
        "author": A, "cid": N, "comment": T, "publishedTimeText": "2 days ago", "date": W,
        "title": "Big cats of the wetlands", "videoId": "v1", "replyToCid": "",
    },
    "pushshift comments": {
        "author": A, "author_flair_text": "Cat person of the year #", "body": T,
        "created_utc": EPOCH, "id": N, "link_id": "t3_a", "parent_id": "t3_a",
        "retrieved_on": EPOCH + 999, "subreddit": "cats", "subreddit_id": "t5_b",
    },
    "praw comments under their submission": {
        "post_id": "a", "post_title": "Big cats", "post_text": "What have you seen on the river?",
        "post_author": "cook", "post_created": LATER, "comment_id": N, "comment_user": A,
        "comment_body": T, "comment_created": float(EPOCH),
    },
    "replies": {"thread_id": "4", "reply_id": N, "reply_text": T, "reply_by": A, "reply_date": W},
    "praw titles": {"title": T, "score": 1, "id": N, "author": A, "created": EPOCH},
    "discord": {"ID": N, "AuthorID": "7#", "Author": A, "Date": "2026-05-01T14:00:00.0000000+02:00",
                "Content": T, "Attachments": ""},
    "facebook pages": {
        "post_id": N, "page_name": "A Baker", "username": A, "post_text": T,
        "shared_text": "Read our story on the river #", "time": "2026-05-01 12:00:00",
        "comments": "3", "fetched_time": LATER,
    },
    "youtube takeout": {"Comment ID": N, "Channel ID": A, "Comment Create Timestamp": W,
                        "Video ID": "v#", "Comment Text": T},
    "rtweet": {
        "user_id": "x7#", "status_id": "x" + N, "created_at": "2026-05-01 12:00:00",
        "screen_name": A, "text": T, "reply_to_status_id": "NA", "reply_to_screen_name": "NA",
        "quoted_text": "NA", "retweet_created_at": LATER, "name": "A Baker",
        "description": "I bake bread and watch cats #", "account_created_at": LATER,
    },
    "4cat": {
        "id": N, "thread_id": "4", "timestamp": "2026-05-01 14:00:00", "unix_timestamp": EPOCH,
        "subject": "", "body": T, "author": A, "author_fullname": "A Baker", "author_id": "7#",
    },
    "a zone in the header": {"Post ID": N, "Date (GMT+2)": "2026-05-01 14:00",
                             "Posted by": A, "Post": T},
    "day and clock apart": {"id_post": N, "Datum": "01.05.2026", "Uhrzeit": "12:00",
                            "Autor": A, "Text": T},
    "unknown names": {"id": N, "user": A, "发布": "2026-05-01 12:00", "正文": T, "类": "a"},
}  # fmt: skip


def filled(value, n):
    if isinstance(value, dict):
        return {key: filled(each, n) for key, each in value.items()}
    if isinstance(value, list):
        return [filled(each, n) for each in value]
    return value.replace("#", str(n)) if isinstance(value, str) else value


def parts(batch):
    assert batch.dead_letters == []
    return [[post.text, post.id, post.author, post.time] for post in batch.posts]


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "reversed"])
@pytest.mark.parametrize("tool", TABLES)
def test_a_tools_table_is_read_by_its_names_and_values(read, tool, order):
    rows = [[*TABLES[tool]], *([*filled(TABLES[tool], n).values()] for n in range(8))]
    title = [["Report:", "Mentions"], ["From:", "1 May 2026"], ["Date:", "Today"], []]
    batch = read(as_csv([*title, *(row[::order] for row in rows)]), "export.csv")
    assert parts(batch) == [filled([T, N, A, W], n) for n in range(8)]


comment = {"id": N, "snippet": {"textDisplay": T, "authorDisplayName": A, "publishedAt": W}}
tiktok = {"id": N, "desc": T, "createTime": EPOCH, "author": {"nickname": "A B", "uniqueId": A}}
OBJECTS = {
    "apify tiktok": {"id": N, "text": T, "createTimeISO": W, "authorMeta": {"id": "7", "name": A},
                     "musicMeta": {"musicAuthor": "cook"}},
    "zeeschuimer tiktok": {"item_id": "3", "timestamp_collected": 1, "data": tiktok},
    "zeeschuimer instagram": {"data": {"id": N, "taken_at": EPOCH, "user": {"username": A},
                                       "caption": {"pk": "9", "text": T, "created_at": EPOCH + 9}}},
    "discord": {"guild": {"id": "1"}, "messages": [
        {"id": N, "type": "Default", "timestamp": W, "timestampEdited": LATER, "content": T,
         "author": {"id": "7", "name": A, "nickname": "A B"}, "reference": {"messageId": "4"}}]},
    "graph api": {"data": [{"id": N, "message": T, "created_time": "2026-05-01T12:00:00+0000",
                            "from": {"name": A, "id": "7"}}], "paging": {}},
    "pushshift": {"id": N, "body": T, "author": A, "created_utc": str(EPOCH), "subreddit": "cats"},
    "reddit replies": {"kind": "Listing", "data": {"children": [
        {"kind": "t1", "data": {"id": N, "body": T, "author": A, "created_utc": EPOCH}},
        {"kind": "more", "data": {"children": ["a"]}}]}},
    "youtube comment": comment,
    "yt-dlp": {"id": "v", "title": "Cats", "description": "On cats", "extractor": "youtube",
               "comments": [{"id": N, "text": T, "author": A, "timestamp": EPOCH}]},
    "youtube-comment-downloader": {"cid": N, "text": T, "time": "2 days ago", "author": A,
                                   "time_parsed": EPOCH + 0.5},
    "comments": {"post_id": "4", "comment_id": N, "comment_user": A, "comment": T, "date": W},
    "elasticsearch": {"took": 1, "hits": {"hits": [
        {"_id": "9", "_source": {"id": N, "message": T, "@timestamp": W, "user": {"name": A}}}]}},
    "mongodb": {"_id": {"$oid": N}, "body": T, "created": {"$date": W}, "user": A},
    "a list of any name": {"reviews": [{"reviewId": N, "userName": A, "content": T, "created": W}]},
}  # fmt: skip


@pytest.mark.parametrize("tool", OBJECTS)
def test_a_tools_json_is_read_by_its_names(read, tool):
    lines = [json.dumps(filled(OBJECTS[tool], n)) for n in range(3)]
    assert parts(read("\n".join(lines))) == [filled([T, N, A, W], n) for n in range(3)]


def test_replies_are_posts_too(read):
    reply = {"kind": "t1", "data": {"id": "b", "body": "no", "parent_id": "t1_a", "subreddit": "c"}}
    replies = {"kind": "Listing", "data": {"children": [reply]}}
    thread = {"snippet": {"topLevelComment": filled(comment, 1)}}
    values = [
        {"kind": "t1", "data": {"id": "a", "body": "yes", "replies": replies}},
        thread | {"replies": {"comments": [filled(comment, 2)]}},
    ]
    posts = read(json.dumps(values)).posts
    assert column(posts, "id") == ["a", "b", filled(N, 1), filled(N, 2)]
    assert posts[1].reply_to == "a"


def test_the_chats_of_a_telegram_account_do_not_share_ids(read):
    message = {"id": 1, "type": "message", "date": TIME, "from": "Ann", "text": "hi"}
    notice = {"id": 2, "type": "service", "date": TIME, "actor": "Ann", "text": ""}
    chats = [{"id": id, "messages": [message, notice]} for id in (7, 8)]
    assert column(read(json.dumps({"chats": {"list": chats}})).posts, "id") == ["7/1", "8/1"]


BYTES = "café ❤".encode().decode("latin-1")


@pytest.mark.parametrize(
    "saved",
    [
        {
            "messages": [
                {"sender_name": "Ann", "timestamp_ms": EPOCH * 1000} | each
                for each in ({"content": BYTES}, {})
            ]
        },
        [{"timestamp": EPOCH, "title": "Ann updated her status.", "data": [{"post": BYTES}]}],
        {
            "comments_v2": [
                {"timestamp": EPOCH, "title": "", "data": [{"comment": {"comment": BYTES}}]}
            ]
        },
        [{"media": [{"uri": "a.jpg", "creation_timestamp": EPOCH, "title": BYTES}]}],
        [{"string_map_data": {"Comment": {"value": BYTES}, "Time": {"timestamp": EPOCH}}}],
    ],
)
def test_facebook_and_instagram_downloads_get_their_letters_back(read, saved):
    assert [(post.text, post.time) for post in read(json.dumps(saved)).posts] == [("café ❤", TIME)]


def test_short_years_that_come_first_are_recognised(read):
    rows = [["content", "published"], *([SAYS, f"26/05/0{n} 12:00:00"] for n in (1, 2, 3))]
    assert read(as_csv(rows)).posts[0].time == TIME


def test_a_posts_hashtags_are_not_taken_for_posts(read):
    with pytest.raises(StreamprocError, match="no text among"):
        read(json.dumps({"blurb": SAYS, "hashtags": [{"text": "cats"}]}))


def test_one_line_says_which_columns_were_taken(streamproc):
    assert streamproc("read", str(EXPORTS / "apify_tiktok.csv")).stderr.partition(" ")[2] == (
        "Columns: text from 'text', id from 'id', author from 'authorMeta/name', "
        "time from 'createTimeISO'.\n"
    )


def test_a_text_is_not_guessed_among_several_or_without_a_header(read):
    for header in (["n", "first", "second"], ["n", "description", "second"], ["1", SAYS, "b"]):
        other = SAYS if "second" in header else "b"
        with pytest.raises(StreamprocError, match="cannot tell which column"):
            read(as_csv([header, *([n, f"{SAYS} {n}", other] for n in range(5))]), "posts.csv")


NAMES = sorted({name for table in TABLES.values() for name in table} | {"time", "timezone", ""})
CELLS = st.one_of(
    st.sampled_from(
        [SAYS, TIME, "26/05/01", "12:00", "1.85E+18", "[removed]", "<f0>", "/r/a", "NA"]
    ),
    st.sampled_from([None, "", True, EPOCH, 0.5, date(2026, 5, 1), ["a"], {"name": "a"}]),
    st.text(max_size=5),
)


@settings(max_examples=200)
@given(st.lists(st.sampled_from(NAMES), max_size=6), st.data())
def test_any_table_gives_sound_posts_or_reasons(names, data):
    names = [*names, "body"]
    rows = data.draw(
        st.lists(st.lists(CELLS, min_size=len(names), max_size=len(names)), max_size=4)
    )
    with suppress(UnreadableError):
        table = Table(names, ReadOptions(day_first=True), rows)
        for row in rows:
            if post := table.record(row):
                assert msgspec.json.decode(msgspec.json.encode(post), type=Post).id
