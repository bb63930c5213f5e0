from streamproc.senses.labelling.passed_over import MOST_WORDS
from tests.pipeline.rig import Rig


def post(id, text, **more):
    return {"id": id, "text": text, **more}


def everything(rig):
    """All that Redis holds of passed-over words and of phrases, as text."""
    redis, found = rig.database.redis, []
    for key in redis.scan_iter(f"{rig.database.prefix}:p[ah][sr]*"):
        found.append(redis.zrange(key, 0, -1) if redis.type(key) == b"zset" else redis.hgetall(key))
    return repr(found)


def test_no_word_outlasts_its_posts_though_the_worker_restarts(redis):
    rig = Rig(redis)
    rig.send(post("1", "@jaguarone"), post("2", "#jaguartwo", author="ann"), post("3", "jaguars"))
    rig.send(post("4", "Jaguars"), post("5", "secret jaguar"))
    counts = rig.senses.repository.passed_over
    assert counts("jaguar") == {"@jaguarone": 1, "#jaguartwo": 1, "jaguars": 2}
    rig.restart()
    rig.send(*({"id": id, "status": "deleted"} for id in "15"), post("6", "jaguarsix"))
    rig.send({"id": "account:ann", "account": "ann", "status": "deleted"}, post("1", "@jaguarone"))
    rig.send(post("7", "jaguarseven"), *({"id": id, "status": "deleted"} for id in "67"))
    assert counts("jaguar") == {"jaguars": 2}
    assert "jaguars" in everything(rig)
    assert not [x for x in ("one", "two", "six", "seven", "secret", "ann") if x in everything(rig)]


def test_the_words_stay_few_and_go_with_their_term(redis):
    rig = Rig(redis)
    rig.send(*(post(f"a{at}", "jaguars") for at in range(2)))
    rig.send(*(post(str(at), f"jaguarx{at}") for at in range(3 * MOST_WORDS)))
    counts = rig.senses.repository.passed_over("jaguar")
    assert (len(counts), counts["jaguars"]) == (MOST_WORDS, 2)
    assert rig.database.redis.zcard(rig.database.key("passed-over-index")) == MOST_WORDS
    rig.senses.remove_term("jaguar")
    assert everything(rig) == "[]"
