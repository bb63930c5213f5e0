from concurrent.futures import ThreadPoolExecutor

from streamproc.senses.teacher import Usage
from streamproc.store.models.teacher import Budget, teacher_usage


def ids(count, batch=0):
    return [f"{batch}-{at}" for at in range(count)]


def pass_days(database, days):
    database.redis.hincrby(database.key_of("teacher", "jaguar"), "since", -86_400 * days)


def test_many_workers_share_one_cap(database):
    def take(batch):
        return Budget(database, "jaguar", 100).take(ids(7, batch))

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(take, range(40))) == 100
    assert len(Budget(database, "jaguar", 100).asked()) == 100
    assert Budget(database, "apple", 100).left() == (100, 0)


def test_a_later_day_has_a_tenth_more_which_does_not_add_up(database):
    budget = Budget(database, "jaguar", 100)
    assert [budget.take(ids(100)), budget.take(ids(1))] == [100, 0]
    pass_days(database, 5)
    assert [budget.take(ids(8)), budget.take(ids(8)), budget.take(ids(8))] == [8, 2, 0]


def test_a_refund_can_be_spent_again(database):
    budget = Budget(database, "jaguar", 10)
    budget.take(ids(10))
    budget.refund(ids(10))
    assert (budget.left(), budget.asked()) == ((10, 0), set())


def test_answers_that_outlived_redis_still_count(database):
    assert Budget(database, "jaguar", 100, answered=95).take(ids(10)) == 5
    assert Budget(database, "apple", 100, answered=100).left() == (10, 100)


def test_lowering_the_cap_takes_effect_at_once(database):
    Budget(database, "jaguar", 100).take(ids(30))
    assert Budget(database, "jaguar", 20).take(ids(30)) == 0


def test_usage_adds_up_for_status(database, repository):
    assert teacher_usage(database) == {}
    budget = Budget(database, "jaguar", 100)
    budget.take(ids(10))
    budget.report(Usage(requests=1, prompt_tokens=70, completion_tokens=5))
    budget.report(Usage(requests=1, failures=1, error="down"))
    assert teacher_usage(database) == {"jaguar": Usage(10, 2, 1, 70, 5, error="down")}
