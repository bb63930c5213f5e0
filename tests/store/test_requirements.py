import re

import pytest
from redis import Redis

from streamproc.errors import StreamprocError
from streamproc.store.database import Database
from streamproc.store.recovery.opening import check_state
from streamproc.store.requirements import COMMANDS, check_redis
from tests.deploy.files import ROOT
from tests.servers.ports import free_port
from tests.servers.redis import redis_server


@pytest.fixture(scope="module")
def server():
    with redis_server() as server:
        yield server


def as_user(server, *more_rules):
    """With the rules that the manual gives."""
    docs = (ROOT / "docs/operations/deployment.md").read_text().replace("\\\n", "")
    rules = re.search(r"ACL SETUSER streamproc (.*)", docs)[1].replace("'", "").split()
    Redis.from_url(server.url).execute_command("ACL SETUSER", "app", "reset", *rules, *more_rules)
    return Database(server.url.replace("//", "//app:PASSWORD@"))


def test_the_documented_rights_are_enough_and_the_check_writes_nothing(server):
    check_redis(as_user(server))
    assert Redis.from_url(server.url).dbsize() == 0


def test_each_refused_command_is_named(server):
    for command in ["multi", *COMMANDS]:
        with pytest.raises(StreamprocError, match=f"refuses {command.upper()}\\. Allow that"):
            check_redis(as_user(server, f"-{command.split()[0]}"))
    with pytest.raises(StreamprocError, match=r"HSET.* on the keys streamproc:\*"):
        check_redis(as_user(server, "resetkeys", "~other:*"))
    assert Redis.from_url(server.url).dbsize() == 0


def test_a_redis_that_has_no_info_says_so():
    refusal = pytest.raises(StreamprocError, match="refuses INFO")
    with redis_server(flags=["--rename-command", "INFO", ""]) as server, refusal:
        check_redis(Database(server.url))


def test_only_a_policy_that_evicts_lasting_keys_is_refused(server):
    database = Database(server.url)
    for policy in ("allkeys-lru", "allkeys-lfu", "allkeys-random"):
        database.redis.config_set("maxmemory-policy", policy)
        with pytest.raises(StreamprocError, match=f"from {policy} to noeviction"):
            check_redis(database)
    for policy in ("volatile-lru", "noeviction"):
        database.redis.config_set("maxmemory-policy", policy)
        check_redis(database)


def test_a_cluster_is_refused_whether_or_not_this_node_has_the_keys():
    # Its nodes also listen 10,000 ports higher.
    port = next(port for port in iter(free_port, None) if port < 55_000)
    with redis_server(port, ["--cluster-enabled", "yes"]) as server:
        for check in (check_state, check_redis):
            with pytest.raises(StreamprocError, match="A Redis Cluster cannot be used"):
                check(Database(server.url))


@pytest.mark.parametrize(
    "ending",
    ["?timeout=3", "?socket_timeout=soon", "?socket_timeout=-1", "?decode_responses=true",
     "?protocol=9", "?ssl_cert_reqs=none", "?db=x", "?retry=3", "x", "?max_connections=-1"],
)  # fmt: skip
def test_a_bad_url_gives_a_message_without_the_password(ending):
    with pytest.raises(StreamprocError, match="The Redis URL") as caught:
        Database(f"redis://:hunter2@127.0.0.1:1{ending}")
    assert "hunter2" not in str(caught.value)


def test_a_good_parameter_is_used(server):
    database = Database(f"{server.url}/3?client_name=tagger&socket_timeout=9")
    assert database.redis.client_getname() == "tagger"
