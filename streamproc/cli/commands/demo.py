"""The `demo` command."""

from pathlib import Path

import click

from streamproc.cli.printing import one_line, print_senses, print_table

_PACKAGE = Path(__file__).parents[2]
_POSTS = _PACKAGE / "demo_posts.jsonl"
_TERMS = ("apple", "jaguar", "python")
_MEANING = "jaguar", "car", "the British car maker"
_SHOWN = 4


@click.command()
@click.option(
    "--posts", is_flag=True, help="Only print the sample posts, to try other commands on."
)
def demo(posts: bool) -> None:
    """Run the embedded stream on sample posts, offline."""
    if posts:
        click.echo(_POSTS.read_bytes(), nl=False)
        return

    import logging
    import tempfile

    import msgspec

    from streamproc.api import Senses
    from streamproc.entities.kb.build import build
    from streamproc.entities.kb.sources.files import read_source
    from streamproc.entities.record import Links
    from streamproc.pipeline.embedded.file import FileInput
    from streamproc.pipeline.embedded.outputs import ENTITIES
    from streamproc.pipeline.options import WorkerOptions
    from streamproc.pipeline.run import run_embedded
    from streamproc.posts.record import ReadOptions
    from streamproc.senses.labelling.label import Label
    from streamproc.store.models.repository import RedisRepository
    from streamproc.store.private import own_state

    logging.getLogger("streamproc").setLevel(logging.WARNING)
    click.echo(f"Streaming model-written posts about {', '.join(_TERMS)}...", err=True)
    term, name, description = _MEANING
    with tempfile.TemporaryDirectory() as folder, own_state(Path(folder)) as database:
        state, kb, output = Path(folder), Path(folder, "kb"), Path(folder, "labels.jsonl")
        tables = sorted((_PACKAGE / "demo_kb").glob("*.tsv"))
        build((fact for table in tables for fact in read_source(str(table), None)), kb)
        source = FileInput(str(_POSTS), ReadOptions(), drain=True)
        options = WorkerOptions(_TERMS, kb=str(kb), meanings={term: {name: description}})
        run_embedded(database, state, source, str(output), options)
        summaries = [Senses(RedisRepository(database)).describe(each) for each in _TERMS]
        labels = msgspec.json.Decoder(Label).decode_lines(output.read_bytes())
        links = msgspec.json.Decoder(Links).decode_lines((state / ENTITIES).read_bytes())

    click.secho(
        f'\nA feed from one sentence: --meaning "{term}: {name} = {description}"', bold=True
    )
    own = [label for label in labels if label.term == term]
    feed, rest = ([x for x in own if (x.name == name) == side] for side in (True, False))
    click.echo(f"It has {len(feed)} of the {len(own)} posts with {term}. The last in and out:")
    rows = [("yes" if x.name == name else "no", x.text) for x in feed[-_SHOWN:] + rest[-_SHOWN:]]
    print_table(("in the feed", "post"), rows)
    click.secho("\nThe other senses were found with no help", bold=True)
    print_senses(summaries)
    click.secho("\nThe first post of each sense", bold=True)
    first = {label.sense: label for label in reversed(labels)}
    shown = [first[sense.id] for each in summaries for sense in each.senses if sense.id in first]
    print_table(
        ("sense", "confidence", "evidence", "post"),
        [
            (x.sense, f"{x.confidence:.2f}", one_line(", ".join(x.evidence), 26), x.text)
            for x in shown
        ],
    )
    click.secho("\nSome mentions, linked to a tiny knowledge base", bold=True)
    mentions = ([f"{m.text} = {m.entity}" for m in each.mentions if m.entity] for each in links)
    for found in [each for each in mentions if len(each) > 1][:_SHOWN]:
        click.echo("; ".join(found))
    click.echo(
        '\nNext: streamproc run --meaning "apple: fruit = the fruit" --input bluesky --port 8080'
    )
