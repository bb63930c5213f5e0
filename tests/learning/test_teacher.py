import pytest

from streamproc.errors import StreamprocError
from streamproc.learning.teaching.teacher import Consultation, consult
from streamproc.senses.corrections.edits import Answer, Describe, DropTeacher, edited
from streamproc.senses.model import Model
from streamproc.senses.teacher import BATCH, MOST_FAILURES, TeacherError
from tests.learning.made_up import fit, mixed, senses_of

SAMPLE = mixed(car=100, recall=50, cat=80, team=40)
NAMES = {"car": "cars", "recall": "cars", "cat": "animal", "team": "football"}


class Teacher:
    def __init__(self, answer=lambda post: NAMES[post.id.split("-")[0]]):
        self.answer, self.batches, self.meanings = answer, [], []

    def __call__(self, term, meanings, posts):
        self.batches.append([post.id for post in posts])
        self.meanings.append(dict(meanings))
        return list(map(self.answer, posts))

    def asked(self):
        return [post for batch in self.batches for post in batch]


@pytest.fixture(scope="module")
def found():
    return fit(SAMPLE)


@pytest.fixture(scope="module")
def described():
    return fit(SAMPLE, edited(Model("jaguar"), [Describe("cars", "the car maker")]))


def taught(model, teacher, questions=40):
    return fit(SAMPLE, edited(model, consult(model, SAMPLE, teacher, questions)))


def test_it_names_and_joins_senses_which_keep_their_ids(found):
    model = taught(found, Teacher())
    assert senses_of(model, *NAMES, field="name") == list(NAMES.values())
    assert senses_of(model, "cat", "team") == senses_of(found, "cat", "team")


def test_questions_go_in_batches_up_to_the_cap_and_none_twice(found):
    model = taught(found, teacher := Teacher(), 25)
    assert list(map(len, teacher.batches)) == [BATCH, BATCH, 5]
    taught(model, teacher, 30)
    assert len(teacher.asked()) == len(set(teacher.asked())) == 30


def test_a_new_meanings_description_is_kept_and_shown_to_later_questions(described):
    names = {**NAMES, "cat": "animal = the big cat", "team": "other"}
    model = taught(described, teacher := Teacher(lambda post: names[post.id.split("-")[0]]))
    assert teacher.meanings[0] == {"cars": "the car maker"}
    assert teacher.meanings[-1] == {"cars": "the car maker", "animal": "the big cat"}
    said = {each.name: (each.description, each.described_by) for each in model.corrections.senses}
    assert said == {"cars": ("the car maker", "user"), "animal": ("the big cat", "teacher")}


def test_dropping_its_answers_takes_away_what_they_taught(found):
    model = taught(found, Teacher(lambda post: "fun" if post.id[:3] in "cat tea" else "cars"))
    assert senses_of(model, "cat", "team", field="name") == ["fun", "fun"]
    model = fit(SAMPLE, edited(model, [DropTeacher()]))
    assert len(set(senses_of(model, "car", "cat", "team"))) == 3
    assert not any(sense.named for sense in model.senses)


def test_the_users_answers_are_not_asked_again(described):
    model = edited(described, [Answer(post, "cars") for post in SAMPLE if post.id[:3] == "car"])
    consult(model, SAMPLE, teacher := Teacher(), 30)
    assert not [post for post in teacher.asked() if post.startswith("car")]


@pytest.mark.parametrize("kinds", [("cat",), ("car", "recall", "cat", "team"), ()])
def test_a_teacher_is_followed_where_the_description_says_otherwise(described, kinds):
    teacher = Teacher(lambda post: "cars" if post.id.split("-")[0] in kinds else "other")
    model = taught(described, teacher, 60)
    assert len(model.corrections.teacher_answers) == 60
    names = senses_of(model, *NAMES, field="name")
    assert [name == "cars" for name in names] == [kind in kinds for kind in NAMES]


def test_a_failure_neither_ends_the_teaching_nor_uses_up_questions(described):
    def failing_by_turns(term, meanings, posts):
        replies = teacher(term, meanings, posts)
        if len(teacher.batches) % 2:
            raise TeacherError("A bad reply")
        return replies

    teacher = Teacher()
    edits = consult(described, SAMPLE, failing_by_turns, 40)
    assert sum(isinstance(edit, Answer) for edit in edits) == 40


def test_the_answers_before_a_failure_are_kept(described, caplog):
    def failing(term, meanings, posts):
        if teacher.batches:
            raise TeacherError("It is down")
        return teacher(term, meanings, posts)

    teacher = Teacher()
    edits = consult(described, SAMPLE, failing, 100)
    assert [edit.post.id for edit in edits if isinstance(edit, Answer)] == teacher.asked()
    assert caplog.text.count("It is down") == MOST_FAILURES


@pytest.mark.parametrize("reply", [None, "", "unsure", "jaguar-1", "x" * 500, "a\x1b[2J"])
def test_a_reply_that_is_no_name_is_no_answer(found, reply):
    assert consult(found, SAMPLE, teacher := Teacher(lambda _: reply), 20) == []
    assert len(set(teacher.asked())) == 20


@pytest.mark.parametrize("replies", [["cars"], [1] * BATCH])
def test_a_callable_that_breaks_its_contract_raises(found, replies):
    with pytest.raises(StreamprocError, match="teacher"):
        consult(found, SAMPLE, lambda *_: replies, 20)


@pytest.mark.parametrize("count", [0, 5])
def test_a_few_posts_are_all_asked_about(count):
    edits = consult(Model("jaguar"), SAMPLE[:count], Teacher(), 100)
    assert {edit.post.id for edit in edits} == {post.id for post in SAMPLE[:count]}


def test_later_questions_are_only_about_new_topics(found):
    sample = SAMPLE + mixed(guitar=60)
    consultation = Consultation(fit(sample, taught(found, Teacher(), 100)), sample)
    consultation.keep_to_new_topics()
    assert sum(post.id.startswith("guitar") for post in consultation.next_posts(BATCH)) >= BATCH - 2
