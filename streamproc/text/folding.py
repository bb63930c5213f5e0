"""The one rule for letter case and accents, and what kind of character each one is."""

import html
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import regex

from streamproc.text.arrays import Codes, Kinds

LETTER, DIGIT, UPPER, LOWER, EMOJI, UNSPACED, HANGUL, URL_SAFE = (1 << bit for bit in range(8))
WORDLIKE = LETTER | DIGIT
FLAG_A, FLAG_Z = 0x1F1E6, 0x1F1FF  # a flag is two of these letters

# Accents, Hebrew and Arabic vowel signs, and marks that decorate a letter. The marks of Indic
# scripts, Thai and kana are part of the spelling, and stay. So does the frame of a keycap emoji.
_OPTIONAL = (
    "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670"
    "\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20e2\u20e4-\u20f0\ufe20-\ufe2f"
)
_OPTIONAL_MARKS = re.compile(f"[{_OPTIONAL}]")
# Besides those: letters that stand for several, and half-width kana.
_UNEVEN = f"[{_OPTIONAL}ßẞœŒæÆĳĲ\ufb00-\ufdf9\ufe70-\ufefc\uff66-\uff9f]"
_CHANGES_LENGTH = re.compile(f"{_UNEVEN}{_UNEVEN}*")  # `re` scans for this far faster than for "+"
_SPELT_OUT = str.maketrans({"ß": "ss", "ẞ": "SS", "œ": "oe", "Œ": "OE", "æ": "ae", "Æ": "AE"})
# What is not drawn, unless it joins two emoji into one or says whose flag a flag is.
_INVISIBLE = regex.compile(
    r"(?V1)[\p{Default_Ignorable_Code_Point}--\p{Letter}]"
    r"(?<!\p{Extended_Pictographic}\p{Emoji_Modifier}?\u200d)"
    r"(?<!🏴[\U000e0020-\U000e007f]{1,8})"
)
# Letters in brackets, black circles and black squares. Alone, one is a bullet or an emoji.
ENCLOSED = "[⒜-⒵🄐-🄩🅐-🅩🅰-🆉]"
_ENCLOSED_WORD = re.compile(f"{ENCLOSED}{ENCLOSED}+")
_SMALL_CAPITAL = re.compile("LATIN LETTER SMALL CAPITAL ([A-Z])")
# Only with the semicolon: `html.unescape` alone would read "&copy" in "cut&copy".
_ENTITY = re.compile(r"&(?:amp;){0,2}(#?\w{1,32};)")
_unescape = lru_cache(64)(html.unescape)
# Where Unicode's decomposition is not what readers take for the same letter.
_EXCEPTIONS = dict(zip("ıİøØłŁđĐйЙ’‘ʼ‐‑\u115f\u1160", "iioollddйй'''--  ", strict=True))
_UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYAN")

# A folded code point in the low bits, then these two bits, then the kind.
_NEEDS_CLEANING, _FILLED = 1 << 22, 1 << 23
_table = np.zeros(0x110000, np.uint32)


def clean(text: str) -> str:
    """Resolves HTML entities, drops what is invisible, and spells the text so that it folds
    character by character."""
    text = _resolved(text) if "&" in text else text
    return text if text.isascii() else _respelt(text)


def clean_all(texts: Iterable[str]) -> list[str]:
    """Few texts need it, and those are found together."""
    cleaned = [_resolved(text) if "&" in text else text for text in texts]
    places = np.flatnonzero(~np.fromiter(map(str.isascii, cleaned), bool, len(cleaned)))
    if len(places):
        unusual = [cleaned[at] for at in places.tolist()]
        ends = np.cumsum(np.fromiter(map(len, unusual), np.int64, len(unusual)))
        codes = codes_of("".join(unusual))
        offsets = np.flatnonzero(codes > 127)
        offsets = offsets.compress(_entries(codes.take(offsets)) & _NEEDS_CLEANING)
        holders = places.take(np.searchsorted(ends, offsets, "right"))
        # Keyboards put this invisible mark after many emoji, and `_respelt` is slow.
        is_selector = codes.take(offsets) == 0xFE0F
        for at in set(holders.compress(is_selector).tolist()):
            cleaned[at] = cleaned[at].replace("\ufe0f", "")
        for at in set(holders.compress(~is_selector).tolist()):
            cleaned[at] = _respelt(cleaned[at])
    return cleaned


def fold(text: str) -> str:
    """The form in which texts are compared: no case and no accents."""
    return text_of(fold_characters(clean(text))[0])


def fold_characters(text: str) -> tuple[Codes, Kinds]:
    return fold_codes(codes_of(text))


def fold_codes(codes: Codes) -> tuple[Codes, Kinds]:
    """The folded code point and the kind of each character. Offsets stay as they are."""
    entries = _entries(codes)
    kinds = np.right_shift(entries, 24, out=np.empty(len(codes), np.uint8), casting="unsafe")
    entries &= _NEEDS_CLEANING - 1
    return entries, kinds


def codes_of(text: str) -> Codes:
    return np.array([text]).view(np.uint32)[: len(text)]


def text_of(codes: Codes) -> str:
    return codes.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def _entries(codes: Codes) -> Codes:
    entries = _table.take(codes)
    if not entries.all():
        for code in set(codes[entries == 0].tolist()):
            _table[code] = _entry(chr(code)) | _NEEDS_CLEANING * _may_change(chr(code))
        entries = _table.take(codes)
    return entries


def _resolved(text: str) -> str:
    text = text.replace("&amp;", "&")  # nearly always all that there is
    return _ENTITY.sub(lambda entity: _unescape("&" + entity[1]), text) if ";" in text else text


def _respelt(text: str) -> str:
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text.replace("\ufe0f", "")))
    return _ENCLOSED_WORD.sub(_in_plain_letters, _CHANGES_LENGTH.sub(_spell_out, text))


def _may_change(character: str) -> bool:
    """Whether `_respelt` could change it, or join it to the one before, as a mark or a jamo."""
    joins = unicodedata.category(character)[0] == "M" or "\u1100" <= character <= "\u11ff"
    return joins or _respelt(2 * character) != 2 * character


def _spell_out(found: re.Match[str]) -> str:
    return _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKC", found[0])).translate(_SPELT_OUT)


def _in_plain_letters(found: re.Match[str]) -> str:
    """The change of style parts it from a plain word that it touches."""
    before, after = (found.string[at : at + 1] for at in (found.start() - 1, found.end()))
    letters = "".join(unicodedata.name(letter)[-1] for letter in found[0])
    return " " * before.isalpha() + letters + " " * after.isalpha()


def _entry(character: str) -> int:
    if character == "ℹ":  # an emoji, though Unicode takes it for an "i"
        return ord(character) | _FILLED | EMOJI << 24
    plain = unicodedata.normalize("NFKC", character)
    if len(plain) > 1 or unicodedata.category(character) == "No":
        plain = character  # "Apple™" and "Apple²" still end after the "e"
    if small_capital := _SMALL_CAPITAL.fullmatch(unicodedata.name(plain, "")):
        plain = small_capital[1].lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", plain.casefold()))
    folded = _EXCEPTIONS.get(plain) or unicodedata.normalize("NFC", bare)[:1] or plain
    if folded.isspace():
        folded = " "
    return ord(folded) | _FILLED | _kind(plain, folded) << 24


def _kind(plain: str, folded: str) -> int:
    category, name = unicodedata.category(folded), unicodedata.name(folded, "")
    kind = URL_SAFE if "!" <= plain <= "~" else 0
    if category == "Nd":
        return kind | DIGIT
    code = ord(plain)
    is_pictured = 0x2600 <= code < 0x2C00 or FLAG_A <= code <= FLAG_Z or code >= 0x1F300
    if category in ("So", "Cn") and is_pictured:
        return EMOJI
    if category[0] not in "LM" or category == "Me":
        return kind
    kind |= LETTER | UPPER * plain.isupper() | LOWER * plain.islower()
    return kind | UNSPACED * name.startswith(_UNSPACED_SCRIPTS) | HANGUL * name.startswith("HANGUL")
