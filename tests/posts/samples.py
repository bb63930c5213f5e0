"""One made-up post in each service's format, with the post that it should be read as."""

import json

from msgspec.structs import replace

from streamproc.posts.record import Post

ID = "1850000000000000123"
TIME = "2026-05-01T12:00:00Z"
SAYS = "A wild jaguar swam across the river"
OLD_TIME = "Fri May 01 12:00:00 +0000 2026"
FULL = "Apple & pear crumble, <warm>, with all the rest of a long recipe"
ESCAPED = "Apple &amp; pear crumble, &lt;warm&gt;, with all the rest of a long recipe"
CUT = "RT @cook: Apple &amp; pear cr…"

TWEET = Post(ID, FULL, "baker", TIME, "en", f"https://x.com/baker/status/{ID}")
V2_TWEET = replace(TWEET, author_id="7")
URI = "at://did:plc:abc/app.bsky.feed.post/3k1"
SKY = Post(URI, FULL, "did:plc:abc", TIME, "en", "https://bsky.app/profile/did:plc:abc/post/3k1")
TOOT = Post(
    "1107",
    "Apple & #pear\nhttps://example.com/crumble\n\n<warm>",
    "baker@example.com",
    TIME,
    "en",
    "https://example.com/@baker/9",
)

v1 = {
    "id": 1850000000000000000,
    "id_str": ID,
    "created_at": OLD_TIME,
    "text": ESCAPED,
    "lang": "en",
    "user": {"screen_name": "baker"},
}
v2 = {
    "id": ID,
    "text": ESCAPED,
    "author_id": "7",
    "created_at": "2026-05-01T12:00:00.000Z",
    "lang": "en",
}
users = [{"id": "8", "username": "cook"}, {"id": "7", "username": "baker"}]
original = {"id": "5", "text": "Apple…", "author_id": "8"}
retweeted = [{"type": "retweeted", "id": "5"}]
legacy = {"id_str": ID, "full_text": ESCAPED, "created_at": OLD_TIME, "lang": "en"}
web = {
    "rest_id": ID,
    "legacy": legacy,
    "core": {"user_results": {"result": {"legacy": {"screen_name": "baker"}}}},
}
record = {"text": FULL, "createdAt": "2026-05-01T14:00:00.123456789+02:00", "langs": ["en"]}
commit = {
    "operation": "create",
    "collection": "app.bsky.feed.post",
    "rkey": "3k1",
    "record": record,
}
jetstream = {"did": "did:plc:abc", "time_us": 1777636805000000, "kind": "commit", "commit": commit}
view = {"uri": URI, "author": {"did": "did:plc:abc"}, "record": record}
status = {
    "id": "1107",
    "created_at": "2026-05-01T12:00:00.000Z",
    "language": "en",
    "url": "https://example.com/@baker/9",
    "account": {"acct": "baker@example.com"},
    "content": '<p>Apple &amp; <a href="#">#<span>pear</span></a><br /><a href="#"><span '
    'class="invisible">https://</span><span>example.com/crumble</span></a></p><p>&lt;warm&gt;</p>',
}

POSTS = {
    "v1": (v1, TWEET),
    "v1 extended": ({**v1, "text": "Apple…", "extended_tweet": {"full_text": ESCAPED}}, TWEET),
    "v1 retweet": (
        {
            **v1,
            "text": CUT,
            "retweeted_status": {"text": "Apple…", "extended_tweet": {"full_text": ESCAPED}},
        },
        TWEET,
    ),
    "v1 search": ({"statuses": [v1], "search_metadata": {}}, TWEET),
    "v2 line": ({"data": v2, "includes": {"users": users}, "matching_rules": []}, V2_TWEET),
    "v2 page": ({"data": [v2], "includes": {"users": users}, "meta": {}, "errors": []}, V2_TWEET),
    "v2 retweet of a long post": (
        {
            "data": {**v2, "text": CUT, "referenced_tweets": retweeted},
            "includes": {"users": users, "tweets": [{**original, "note_tweet": {"text": ESCAPED}}]},
        },
        V2_TWEET,
    ),
    "v2 in its newer spelling": (
        {
            "data": {**v2, "text": CUT, "referenced_posts": retweeted},
            "includes": {"users": users, "posts": [{**original, "note_post": {"text": ESCAPED}}]},
        },
        V2_TWEET,
    ),
    "v2 flattened": ({**v2, "author": users[1]}, V2_TWEET),
    "v2 with default fields": (
        {"id": ID, "text": ESCAPED, "edit_history_tweet_ids": [ID]},
        Post(ID, FULL, url=f"https://x.com/i/status/{ID}"),
    ),
    "archive": (
        {"tweet": legacy},
        Post(ID, FULL, None, TIME, "en", f"https://x.com/i/status/{ID}"),
    ),
    "zeeschuimer": ({"item_id": ID, "id": 3, "data": web}, TWEET),
    "zeeschuimer retweet of a long post": (
        {
            "data": {
                "rest_id": ID,
                "core": {"user_results": {"result": {"core": {"screen_name": "baker"}}}},
                "legacy": {
                    **legacy,
                    "full_text": CUT,
                    "retweeted_status_result": {
                        "result": {
                            "tweet": {
                                "legacy": {"full_text": "Apple…"},
                                "note_tweet": {"note_tweet_results": {"result": {"text": FULL}}},
                            }
                        }
                    },
                },
            }
        },
        TWEET,
    ),
    "snscrape": (
        {
            "id": int(ID),
            "rawContent": CUT,
            "retweetedTweet": {"rawContent": ESCAPED},
            "date": "2026-05-01T12:00:00+00:00",
            "user": {"username": "baker"},
            "lang": "en",
            "url": TWEET.url,
        },
        TWEET,
    ),
    "twint": (
        {
            "id": int(ID),
            "created_at": "2026-05-01 14:00:00 CEST",
            "date": "2026-05-01",
            "time": "14:00:00",
            "timezone": "+0200",
            "username": "baker",
            "tweet": ESCAPED,
            "language": "en",
            "link": TWEET.url,
            "reply_to": [],
        },
        TWEET,
    ),
    "jetstream v1": (jetstream, SKY),
    "jetstream v2": (
        {"$type": "message", "payload": {"seq": 4, "did": "did:plc:abc", **commit}},
        SKY,
    ),
    "post view": (view, SKY),
    "author feed": ({"feed": [{"post": view, "reply": {"parent": view}}], "cursor": "x"}, SKY),
    "status": (status, TOOT),
    "boost": ({**status, "content": "", "language": None, "reblog": {**status, "id": "9"}}, TOOT),
    "status event": (
        {"stream": ["public"], "event": "update", "payload": json.dumps(status)},
        TOOT,
    ),
}

deleted = {"operation": "delete", "collection": "app.bsky.feed.post", "rkey": "3k1"}
DELETIONS = {
    "ours": ({"id": 17, "status": "deleted"}, "17"),
    "v1": ({"delete": {"status": {"id": 1850000000000000000, "id_str": ID}}}, ID),
    "v2 compliance": ({"data": {"delete": {"tweet": {"id": ID, "author_id": "7"}}}}, ID),
    "jetstream v1": ({**jetstream, "commit": deleted}, URI),
    "jetstream v2": ({"$type": "message", "payload": {"did": "did:plc:abc", **deleted}}, URI),
    "v2 drop": ({"data": {"drop": {"tweet": {"id": ID, "author_id": "7"}, "event_at": TIME}}}, ID),
    "v1 drop": ({"drop": {"status": {"id_str": ID}, "timestamp_ms": "1777636800000"}}, ID),
    "v2 edit": ({"data": {"tweet_edit": {"tweet": {"id": "9"}, "edit_tweet_ids": [ID, "9"]}}}, ID),
    "v1 edit": ({"tweet_edit": {"id": "9", "edit_tweet_ids": [ID, "9"]}}, ID),
    "mastodon": ({"event": "delete", "payload": "1107"}, "1107"),
}


def account_event(status, active=False):
    account = {"active": active, "did": "did:plc:abc", "status": status}
    return {
        "did": "did:plc:abc",
        "time_us": 1777636800000000,
        "kind": "account",
        "account": account,
    }


gone = {"did": "did:plc:abc", "time": TIME, "account": account_event("deleted")["account"]}
ACCOUNT_DELETIONS = {
    "ours": ({"status": "deleted", "account": "7", "time": TIME}, "7"),
    "jetstream v1": (account_event("deleted"), "did:plc:abc"),
    "jetstream v1 takedown": (account_event("takendown"), "did:plc:abc"),
    "jetstream v2": ({"$type": "message", "payload": gone}, "did:plc:abc"),
    "v1": ({"user_delete": {"id": 7, "timestamp_ms": "1777636800000"}}, "7"),
    **{
        kind: ({"data": {kind: {"user": {"id": "7"}, "event_at": TIME}}}, "7")
        for kind in ("user_delete", "user_suspend", "user_protect")
    },
}

CONTROL_LINES = [
    account_event(None, active=True),
    account_event("deactivated"),
    account_event("throttled"),
    {"data": {"undrop": {"tweet": {"id": ID}, "event_at": TIME}}},
    {"data": {"user_unsuspend": {"user": {"id": "7"}, "event_at": TIME}}},
    {"data": {"user_profile_modification": {"user": {"id": "7"}, "new_value": "Baker"}}},
    {"title": "ConnectionException", "detail": "Too many", "connection_issue": "TooMany"},
    {"id": "1", "status": "deleted", "withdrawn": True},
    {"limit": {"track": 3}},
    {"scrub_geo": {"user_id": 1}},
    {"disconnect": {"code": 4}},
    {"warning": {"code": "FALLING_BEHIND", "message": "slow"}},
    {"errors": [{"title": "operational-disconnect"}]},
    {"meta": {"result_count": 0}},
    {"did": "did:plc:abc", "time_us": 1, "kind": "identity", "identity": {}},
    {**jetstream, "commit": {**commit, "collection": "app.bsky.feed.like", "record": {}}},
    {**jetstream, "commit": {**commit, "collection": "com.example.note", "record": {"text": [1]}}},
    {"$type": "message", "payload": {"$type": "x#info", "name": "OutdatedCursor"}},
    {"$type": "error", "error": "ConsumerTooSlow", "message": "too slow"},
    {"stream": ["user"], "event": "filters_changed"},
]


def column(posts, part):
    return [getattr(post, part) for post in posts]
