import pytest

from tests.learning.made_up import LANGUAGES, fit, posts, sense_of, written_in


@pytest.mark.parametrize("language", LANGUAGES)
def test_posts_get_senses_and_function_words_are_no_keywords(language):
    cars, cats = written_in(language, 60)
    model = fit(cars + cats)
    assert len({sense_of(model, unseen) for unseen in written_in(language, 30, seed=1)}) == 2
    shown = {word for topic in model.topics for word in topic.keywords}
    assert not {*shown, *model.graph.keywords} & set(LANGUAGES[language][2].split())


@pytest.mark.parametrize("language", LANGUAGES)
def test_one_meaning_in_two_languages_is_one_sense(language):
    english = posts("car", 100), posts("cat", 100)
    other = written_in(language, 60)
    model = fit([post for each in (*english, *other) for post in each])
    car, cat = (sense_of(model, each) for each in english)
    assert car != cat
    assert [sense_of(model, each) for each in other] == [car, cat]


def test_a_language_without_word_vectors_gets_senses_from_its_own_words():
    one, other = (
        posts(
            stem, 80, words=" ".join(f"{stem}{end}" for end in "აბგდევზთიკლმნოპ"), filler="და არ ეს"
        )
        for stem in ("ქწჭ", "ჯჰყ")
    )
    model = fit(one + other)
    assert sense_of(model, one) != sense_of(model, other)
