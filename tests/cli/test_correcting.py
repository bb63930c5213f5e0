import tomllib
from collections import Counter

import pytest
from msgspec.structs import replace

from streamproc import Post, Senses, StreamprocError, edits
from streamproc.learning import refit
from tests.running import DEMO_FILE, records, write_records

CAR, CAT = "New Jaguar sedan: the engine and gearbox", "A wild jaguar hunts in the rainforest"


def label(model, text):
    return Senses.load(model[1]).label([text])[0]


def test_a_dry_run_shows_the_change_and_only_the_real_run_makes_it(streamproc, model):
    pin = ("pin", "jaguar", "place", "rainforest", *model)
    assert "-> place" in streamproc(*pin, "--dry-run").stdout
    assert label(model, CAT).name != "place"
    streamproc(*pin)
    assert label(model, CAT).name == "place"


def test_exported_corrections_apply_to_a_model_learnt_afresh(streamproc, model, tmp_path):
    streamproc("name", "JAGUAR", label(model, CAT).sense, "cat", *model)
    streamproc("alias", "jaguar", "JLR", "--sense", "maker", *model)
    (tmp_path / "said.toml").write_text(streamproc("corrections", "export", *model).stdout)
    write_records(tmp_path / "new.jsonl", [{"text": CAT}, {"text": "JLR results"}])
    arguments = ("--term", "jaguar", "--seed", 5, "--corrections", "said.toml")
    labels = records(streamproc("label", DEMO_FILE, "new.jsonl", *arguments).stdout)
    assert [each["name"] for each in labels[-2:]] == ["cat", "maker"]

    (tmp_path / "said.toml").write_text("[terms.jaguar]\n[terms.subway]")
    streamproc("corrections", "import", "said.toml", *model)
    assert label(model, CAT).name != "cat"
    assert "subway" in streamproc("terms", *model).stdout


def test_review_takes_a_key_a_post_and_keeps_the_answers(streamproc, model):
    asked = Senses.load(model[1]).questions("jaguar", 5)
    streamproc("review", "jaguar", *model, input="1s2un\nodd one\nq")
    senses = Senses.load(model[1])
    assert set(senses.model("jaguar").corrections.answers()) == {asked[0].id, asked[2].id}
    assert senses.label([asked[2]])[0].name == "odd one"


def test_evaluate_gives_precision_and_recall_for_each_sense(streamproc, model, tmp_path):
    streamproc("name", "jaguar", label(model, CAR).sense, "car", *model)
    rows = [(CAR, "Car"), (CAR, "car"), (CAT, "car"), (CAT, "other")]
    table = "Text;Term;Sense\n" + "".join(f"{text};jaguar;{sense}\n" for text, sense in rows)
    (tmp_path / "sample.csv").write_text(table)
    scores = records(streamproc("evaluate", "sample.csv", "--json", *model).stdout)
    assert [(each["sense"], each["precision"], each["recall"]) for each in scores] == [
        ("car", 1, 0.667),
        ("other", 0.5, 1),
    ]


def test_rolling_back_restores_the_fit_keeps_corrections_and_freezes(learnt):
    senses = Senses.load(learnt.model)
    first = senses.model("jaguar")
    with pytest.raises(StreamprocError, match="no such earlier model"):
        senses.roll_back("jaguar")
    senses.correct("jaguar", edits.Pin("place", "rainforest"))
    assert senses.model("jaguar").fitted_at > first.fitted_at

    senses.roll_back("jaguar")
    senses.correct("jaguar", edits.Answer(Post("new", CAR), "car"))
    now = senses.model("jaguar")
    assert (now.weights.tobytes(), now.version) == (first.weights.tobytes(), 4)
    assert senses.label([CAT])[0].name == "place"


def test_a_refit_that_does_clearly_worse_on_the_answers_is_not_taken(learnt, monkeypatch):
    senses = Senses.load(learnt.model)
    sample = senses.repository.sample("jaguar")
    agreed = [edits.Answer(post, senses.label([post])[-1].sense) for post in sample[:20]]
    model = edits.edited(senses.model("jaguar"), agreed)
    for weights, is_taken in ((model.weights.copy(), True), (-model.weights, False)):
        monkeypatch.setattr(refit, "learn", lambda *_, w=weights: replace(model, weights=w))
        assert (refit.refit(model, sample, senses.repository.settings()) is not model) == is_taken


def test_a_posts_control_codes_never_reach_the_terminal(streamproc, model):
    senses = Senses.load(model[1])
    senses.correct("jaguar", edits.Answer(Post("x", "jaguar \x1b[2J oddity"), "[bold]\x1b[2J"))
    senses.save(model[1])
    shown = streamproc("pin", "jaguar", "new", "oddity", "-n", *model).stdout
    shown += streamproc("senses", "jaguar", *model).stdout
    assert "[bold]" in shown
    assert "\x1b" not in shown


def test_the_history_lists_corrections_and_undo_takes_them_back(streamproc, model):
    before = label(model, CAT)
    streamproc("name", "jaguar", before.sense, "cat", *model)
    streamproc("unname", "jaguar", "cat", *model)
    assert "Would undo correction 2" in streamproc("undo", "jaguar", "-n", *model).stdout
    assert "Undid correction 2" in streamproc("undo", "jaguar", *model).stdout
    assert label(model, CAT).name == "cat"
    listed = records(streamproc("corrections", "history", "jaguar", "--json", *model).stdout)
    assert [(each["number"], each.get("undone")) for each in listed] == [(1, None), (2, True)]
    assert "is not empty" in streamproc("delete", "jaguar", "cat", *model, status=1).stderr


def test_a_dry_run_lists_the_posts_that_then_change(streamproc, model, learnt):
    cat, car = (label(model, text).sense for text in (CAT, CAR))
    (effect,) = records(streamproc("merge", "jaguar", cat, car, "-n", "--json", *model).stdout)
    cats = {each["id"] for each in learnt.labels if each["sense"] == cat}
    listed = {post["id"] for shift in effect["shifts"] for post in shift["changed"]}
    sampled = {post.id for post in Senses.load(model[1]).repository.sample("jaguar")}
    assert listed >= cats & sampled != set()
    assert len(listed - cats) < 5


@pytest.mark.parametrize("kind", ["move", "answers"])
def test_a_saved_models_counts_follow_a_correction_and_its_undoing(learnt, kind):
    def counted():
        return +Counter({each.id: each.labels for each in senses.describe("jaguar").senses})

    senses, posts = Senses.load(learnt.model), records(DEMO_FILE.read_text("utf-8"))
    before, cats = counted(), [post for post in posts if "rainforest" in post["text"]]
    topic = senses.model("jaguar").topics[0].id
    said = {"move": [edits.Move(topic, "new")], "answers": [edits.Answer(x, "new") for x in cats]}
    senses.correct("jaguar", *said[kind])
    labels = [each for each in senses.label(posts) if each.term == "jaguar" and each.sense]
    assert counted() == Counter(each.sense for each in labels)
    new = next(each for each in senses.describe("jaguar").senses if each.name == "new")
    assert new.share == pytest.approx(new.labels / len(labels), abs=0.03)
    assert new.labels > 0
    senses.undo("jaguar")
    assert counted() == before


def test_explain_shows_the_rule_the_topic_and_the_words(streamproc, model):
    shown = streamproc("explain", "jaguar", CAR, *model).stdout
    assert all(
        part in shown for part in ("weights decided", "Topic: jaguar-t", "Runner-up", "engine")
    )
    streamproc("mute", "jaguar", "ann", *model)
    (why,) = records(
        streamproc("explain", "jaguar", CAR, "--author", "ann", "--json", *model).stdout
    )
    assert why["cause"] == "mute"


def test_no_output_or_error_has_a_raw_control_character(streamproc, model):
    odd = "a\x1b[2J\x9b\u202eb"
    streamproc("pin", "jaguar", odd, "engine", *model)
    runs = [
        streamproc("corrections", "export", *model),
        streamproc("corrections", "history", "jaguar", *model),
        streamproc("senses", "--json", *model),
        streamproc("explain", "jaguar", CAR, *model),
        streamproc("merge", "jaguar", "nothing", odd, *model, status=1),
    ]
    for done in runs:
        assert "[2J" in done.stdout + done.stderr
        assert not set("\x1b\x9b\u202e") & set(done.stdout + done.stderr)
    assert tomllib.loads(runs[0].stdout)["terms"]["jaguar"]["senses"][0]["name"] == odd
