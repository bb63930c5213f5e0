import bz2
import csv
import gzip
import io
import lzma
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.entities.kb.facts import Alias, Language, Redirect, Relation
from streamproc.entities.kb.sources.files import files_in, read_source
from streamproc.errors import StreamprocError
from tests.entities.dumps import DBPEDIA, GERMAN_WIKIPEDIA, YAGO3, YAGO45, wikipedia


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    """Reads content from a file whose name says nothing of its format."""
    path = tmp_path_factory.mktemp("sources") / "source"

    def read(content, language=None):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_source(str(path), language))

    return read


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("README.txt", "No facts here.")
        file.writestr("dump/facts", content)
    return archive.getvalue()


def test_dbpedia_gives_names_relations_and_redirects_but_no_categories(facts):
    assert facts(DBPEDIA) == [
        Alias("São Paulo", "São Paulo"),
        Relation("São Paulo", "Brazil"),
        Redirect("Sampa", "São Paulo"),
        Alias("Sampa", "São Paulo"),
        Alias("Paulo", "São Paulo"),
        Alias("the band", "AC/DC", 1),
    ]


def test_yago_3_gives_labels_in_the_chosen_language(facts):
    born, located = Relation("Ada Lovelace", "London"), Relation("Bad Ems", "Germany")
    assert facts(YAGO3) == [born, Alias("Ada King", "Ada Lovelace"), located]
    assert facts(YAGO3, "de") == [born, Alias("Ada Byron", "Ada Lovelace"), located]


def test_yago_4_5_ids_become_wikipedia_titles(facts):
    assert facts(YAGO45) == [
        Alias("Mercury", "Mercury (planet)"),
        Relation("Mercury (planet)", "Sun Q525"),
        Redirect("Sun Q525", "Sun"),
    ]


def test_wikipedia_links_give_counted_aliases_and_relations(facts):
    text = (
        "[[apple]]s, [[apple]]s and [[New_York#Food|''the city'']]. <!-- [[Hidden]] -->"
        " [[File:Pie.jpg|thumb|With [[cream]]]] [[Kategorie: Kuchen]] [[fr:Tarte]]"
        " [[Alien: Covenant]]"
    )
    found = facts(wikipedia({"Pie": text, "Talk:Pie": "[[Cake]]", "Pies": ">Pie"}))
    targets = ["Apple", "New York", "Cream", "Alien: Covenant"]
    assert found == [
        Language("en"),
        Alias("Pie", "Pie"),
        *map(Alias, ["apples", "the city", "cream", "Alien: Covenant"], targets, [2, 1, 1, 1]),
        *(Relation("Pie", target) for target in targets),
        Redirect("Pies", "Pie"),
        Alias("Pies", "Pie"),
    ]


def test_a_disambiguation_page_gives_aliases_and_is_no_entity(facts):
    page = "* [[Mercury (planet)]], near the [[Sun]]\n{{disambiguation}}"
    assert facts(wikipedia({"Mercury": page}))[1:] == [Alias("Mercury", "Mercury (planet)")]


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compression_changes_nothing(facts, pack):
    texts = [DBPEDIA, YAGO3, YAGO45, "alias,entity\nNYC,New York City\n"]
    for content in [GERMAN_WIKIPEDIA, *map(str.encode, texts)]:
        assert facts(pack(content)) == facts(content) != []


@pytest.mark.parametrize(
    "content",
    [
        "alias\tentity\tcount\nKöln\tCologne Cathedral\t1200\n",
        "\ufeffCount;Entity;Alias\r\n1.200;Cologne_Cathedral; Köln \r\n;;\r\n",
        "alias,entity,count\nKöln,Cologne Cathedral\0,1.2e+03\n",
        'Our names\n\nalias,note,entity,count\nKöln,,"Cologne Cathedral","1,200"',
        "alias\tentity\tcount\nKöln\tCologne Cathedral\t1200.0\n".encode("utf-16"),
    ],
)
def test_an_alias_table_is_read_however_it_was_saved(facts, content):
    assert facts(content) == [Alias("Köln", "Cologne Cathedral", 1200)]


def test_quotes_in_an_unquoted_table_are_part_of_the_name(facts):
    table = 'subject\trelation\tobject\n"Heroes" (song)\tby\tDavid Bowie\n12" single\tis\tRecord\n'
    assert facts(table) == [
        Relation('"Heroes" (song)', "David Bowie"),
        Relation('12" single', "Record"),
    ]


def test_a_workbook_may_hold_both_tables(facts):
    book, file = openpyxl.Workbook(), io.BytesIO()
    sheets = [
        [["alias", "entity", "count"], [1984, "Nineteen Eighty-Four", 3]],
        [["subject", "object"], ["Nineteen Eighty-Four", "George Orwell"]],
    ]
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    assert facts(file.getvalue()) == [
        Alias("1984", "Nineteen Eighty-Four", 3),
        Relation("Nineteen Eighty-Four", "George Orwell"),
    ]


names = st.text("abÉ北 ,;\"'|", min_size=1, max_size=8).map(lambda text: " ".join(text.split()))
aliases = st.builds(Alias, names.filter(bool), names.filter(bool), st.integers(0, 10**9))


@given(st.lists(aliases, min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_table_that_csv_writes_is_read_back(facts, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("alias", "entity", "count"), *rows])
    assert facts(text.getvalue()) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("NYC,New York City\n", "needs a header"),
        ("alias,entity\nNYC,\n", "line 2: it has no entity"),
        ("alias,entity\nDC,Washington, D.C.\n", "line 2: .*put quotes around names"),
        ("alias,entity,count\nNYC,New York City,many\n", "line 2: the count 'many'"),
        (DBPEDIA + "<oops", "not valid Turtle"),
        (GERMAN_WIKIPEDIA[:-30], "cut off"),
        (gzip.compress(DBPEDIA.encode(), mtime=0)[:-30], "cut off"),
        (b"7z\xbc\xaf'\x1c", "unpack it first"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_source_is_refused_with_its_name_and_the_cause(facts, content, message):
    with pytest.raises(StreamprocError, match=f"source.*{message}"):
        facts(content)


@pytest.mark.parametrize(
    ("name", "fact"),
    [
        ("wikipedia_pages_articles.xml.bz2", Alias("Anarchism", "Anarchism")),
        ("yago45", Alias("singer", "Singer")),
    ],
)
def test_real_dumps_are_read(shared, name, fact):
    files = files_in(shared / "data/kb_formats" / name)
    assert fact in [each for file in files for each in read_source(str(file))]
