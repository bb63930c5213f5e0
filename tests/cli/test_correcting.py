import pytest
from msgspec.structs import replace

from streamproc import Post, Senses, StreamprocError, edits
from streamproc.senses.learning import refit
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
