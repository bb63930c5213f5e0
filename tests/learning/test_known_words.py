import pytest

from streamproc.errors import StreamprocError
from streamproc.learning.teaching.known_words import check_descriptions, vectors_of
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Describe


@pytest.mark.parametrize("word", ["automarke", "autohersteller", "sportwagenhersteller"])
def test_a_compound_has_the_meaning_of_its_parts(word):
    compound, car, animal = vectors_of([word, "car", "animal"])
    assert compound @ car > max(0.25, compound @ animal)


@pytest.mark.parametrize(
    "text", ["zzqx", "???", "the", "the zzqx", "jaguar zzqx", "zzqx, not the cat"]
)
def test_a_description_with_no_known_word_is_refused(text):
    with pytest.raises(StreamprocError, match="no word of the description"):
        check_descriptions("jaguar", [Describe("wanted", text)], [Post("1", "the jaguar")], None)
    check_descriptions("jaguar", [Describe("wanted", text, "teacher")], [], None)


@pytest.mark.parametrize(
    "text", ["Jaguar", "🐆", "the team", "Automarke", "zzqx", "not the cat", '"a jaguar"']
)
def test_one_word_will_do_if_it_has_a_vector_or_is_in_a_post(text):
    check_descriptions("jaguar", [Describe("wanted", text)], [Post("1", "jaguar ZZQX")], None)
