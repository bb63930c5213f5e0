"""Reads a Wikipedia XML dump in any language. Link texts give aliases, and links relations."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from streamproc.entities.kb.facts import Alias, Fact, Language, Redirect, Relation
from streamproc.posts.record import UnreadableError

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<nowiki>.*?(?:</nowiki>|\Z)", re.S)
# Small letters that follow a link are part of its text, as in "[[apple]]s".
_LINK = re.compile(r"\[\[([^\[\]{}<>|\n]{1,255})(?:\|([^\[\]{}<>\n]{0,255}))?\]\]([a-zß-ÿа-яё]*)")
# A prefix such as "File:" or "fr:". In a title a colon has a space after it, or digits before it.
_ELSEWHERE = re.compile(r"[^\d:]*:\S")
_DISAMBIGUATION = re.compile(
    r"\{\{\s*(?:disambig|dab\s*[|}]|hndis|geodis|begriffsklärung\s*\}|homonymie|desambigua"
    r"|неоднозначность|aimai)(?!uation needed)",
    re.I,
)


def read_wikipedia(chunks: Iterable[bytes]) -> Iterator[Fact]:
    parser: XMLPullParser[Any] = XMLPullParser(["start", "end"])
    root: Element | None = None
    namespaces = set[str]()
    try:
        for chunk in chunks:
            parser.feed(chunk)
            events: Iterator[Any] = parser.read_events()
            for event, element in events:
                if root is None:
                    root = element
                    yield Language(element.get(_XML_LANG, "en").split("-")[0])
                elif event == "end" and element.tag.endswith("}namespace"):
                    namespaces.add((element.text or "").lower())
                elif event == "end" and element.tag.rpartition("}")[2] == "page":
                    if element.findtext("{*}ns", "0") == "0":
                        yield from _page_facts(element, namespaces)
                    root.clear()
        parser.close()
    except ParseError as error:
        raise UnreadableError(f"the XML is cut off or damaged ({error})") from None


def _page_facts(page: Element, namespaces: set[str]) -> Iterator[Fact]:
    title = page.findtext("{*}title", "")
    if (redirect := page.find("{*}redirect")) is not None:
        if target := _article(redirect.get("title", ""), namespaces):
            yield Redirect(title, target)
            yield Alias(title, target)
        return
    revisions = page.findall("{*}revision/{*}text")
    text = _HIDDEN.sub("", revisions[-1].text or "") if revisions else ""
    links = Counter(
        (html.unescape(shown or written).replace("''", "") + trail, target)
        for written, shown, trail in _LINK.findall(text)
        if (target := _article(written, namespaces))
    )
    targets = dict.fromkeys(target for _, target in links)
    if _DISAMBIGUATION.search(text):
        # It lists what a name may mean, and is no entity itself.
        name = title.partition(" (")[0]
        yield from (Alias(name, target) for target in targets if name.lower() in target.lower())
        return
    yield Alias(title, title)
    yield from (Alias(shown, target, uses) for (shown, target), uses in links.items())
    yield from (Relation(title, target) for target in targets)


def _article(written: str, namespaces: set[str]) -> str:
    """The title that a link leads to, or "" if that is no article."""
    title = " ".join(html.unescape(written).partition("#")[0].replace("_", " ").split())
    prefix, colon, _ = title.partition(":")
    if colon and (prefix.strip().lower() in namespaces or _ELSEWHERE.match(title)):
        return ""
    # MediaWiki capitalises the first letter, but leaves Georgian and "ß" alone.
    capital = title[:1].title()
    return capital + title[1:] if len(capital) == 1 else title
