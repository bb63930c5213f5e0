"""`released/` was built by 0.1.0, with wordfreq's lists cut short to keep it small."""

from pathlib import Path

from streamproc import Entities


def test_a_knowledge_base_of_the_first_release_links_as_it_did():
    entities = Entities(Path(__file__).with_name("released"))
    (links,) = entities.link("The Jaguar and Land Rover plant near São Paulo")
    assert [(x.text, x.entity, x.confidence) for x in links.mentions] == [
        ("Jaguar", "Jaguar", 0.688),
        ("Land Rover", "Land Rover", 0.968),
        ("São Paulo", "São Paulo", 0.884),
    ]
