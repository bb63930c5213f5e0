"""Takes out of a filtered report all that is about the senses and posts that were left out."""

from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.corrections.record import Corrections
from streamproc.web.views import View


def narrow(card: View, summary: View, graph: View, posts: list[View]) -> None:
    """Changes one term's views in place. The senses that stay are those that have labels."""
    kept, ids = summary["labels"].keys(), {post["id"] for post in posts}

    def among_kept(examples: list[Post]) -> list[Post]:
        return [post for post in examples if post.id in ids]

    card["senses"] = [sense for sense in card["senses"] if sense.id in kept]
    summary["senses"] = [
        replace(
            sense,
            examples=among_kept(sense.examples),
            topics=[replace(topic, examples=among_kept(topic.examples)) for topic in sense.topics],
        )
        for sense in summary["senses"]
        if sense.id in kept
    ]
    said = [sense for sense in summary["corrections"].senses if sense.id in kept]
    summary.update(corrections=Corrections(senses=said), history=[], passed_over={})

    staying = [at for at, keyword in enumerate(graph["keywords"]) if keyword["sense"] in kept]
    places = {old: new for new, old in enumerate(staying)}
    graph["keywords"] = [graph["keywords"][at] for at in staying]
    graph["edges"] = [
        (places[one], places[other], weight)
        for one, other, weight in graph["edges"]
        if one in places and other in places
    ]
