// The archive's language of searches, all but NEAR, for the posts inside a report.
import { wholeText } from "../text.js";

const QUOTES = '"“”„＂';
const TOKEN = new RegExp(
  `[${QUOTES}][^${QUOTES}]*[${QUOTES}]\\*?|[()]|-(?=[^\\s)])|[^\\s()${QUOTES}]+|\\S`,
  "gu",
);
const UNSPACED = String.raw`\p{sc=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}`;
// A script without spaces goes by the character.
const WORD = new RegExp(
  String.raw`[${UNSPACED}\p{Extended_Pictographic}\p{Regional_Indicator}]\uFE0F?` +
    String.raw`|[[\p{L}\p{Nd}\p{M}]--[${UNSPACED}\uFE0F\u20E3]]+`,
  "gv",
);
const LINK_OR_ENTITY = /(https?:\/\/|\bwww\.)[!-~]+|&#?\w+;/gi;
const TAG = /((?<![\p{L}\d])[#@][\p{L}\d\p{M}_]+)/u;
// Where a new word starts in #AppleWatch, #BBCNews or #apple2026, but not in #iPhone.
const IN_TAG =
  /(?<=\p{L}\p{Ll})(?=\p{Lu})|(?<=\p{L}\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\d)(?=\D)|(?<=\D)(?=\d)/u;

export const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f\uFE0F]/g, "")
    .normalize()
    .toLowerCase();

/** Each word with its place. */
function wordsOf(text) {
  const pieces = text
    .replace(LINK_OR_ENTITY, (found) => " ".repeat(found.length))
    .split(TAG)
    .flatMap((piece, at) => (at % 2 ? piece.split(IN_TAG) : piece));
  let offset = 0;
  return pieces.flatMap((piece) => {
    const from = offset;
    offset += piece.length;
    return [...piece.matchAll(WORD)].map(({ 0: word, index }) => ({
      word: folded(word),
      start: from + index,
      end: from + index + word.length,
    }));
  });
}

function refuse(cause) {
  throw new Error(`Cannot search: ${cause}.`);
}

/** A Korean word is found with whatever particles follow it. */
function phrase(text) {
  const isPrefix = text.endsWith("*");
  if (text.slice(0, -1).includes("*")) refuse("a * can only end a word or a phrase, as in recall*");
  const wanted = wordsOf(text).map(({ word }) => word);
  if (!wanted.length) refuse(`“${text}” has no word or emoji to look for`);
  const fits = (word, step) =>
    (isPrefix && step === wanted.length - 1) || /\p{sc=Hang}$/u.test(wanted[step])
      ? word?.startsWith(wanted[step])
      : word === wanted[step];
  return ({ words }) => {
    const marks = words.flatMap(({ start }, at) =>
      wanted.every((_, step) => fits(words[at + step]?.word, step))
        ? [[start, words[at + wanted.length - 1].end]]
        : [],
    );
    return marks.length > 0 && marks;
  };
}

/** Gives a test of a post, whose outcome is false, or else the places of the words found. */
function parse(query) {
  // Bare punctuation, as in "Tom & Jerry", is passed over.
  const tokens = query.replace(/(?<=\s)[-–—&+/,.:;!?](?=\s|$)/g, "").match(TOKEN) ?? [];
  let at = 0;
  const takes = (...kinds) => kinds.includes(tokens[at]) && ++at;

  function any() {
    const parts = [all()];
    while (takes("OR")) parts.push(all());
    return (post) => {
      const found = parts.map((part) => part(post)).filter(Boolean);
      return found.length > 0 && found.flat();
    };
  }
  function all() {
    const parts = [single()];
    while (takes("AND") || !["OR", ")", undefined].includes(tokens[at])) parts.push(single());
    return (post) => {
      const found = parts.map((part) => part(post));
      return found.every(Boolean) && found.flat();
    };
  }
  function single() {
    if (takes("NOT", "-")) {
      const part = single();
      return (post) => !part(post) && [];
    }
    if (takes("(")) {
      const group = any();
      return takes(")") ? group : refuse("a ( is never closed");
    }
    if (["AND", "OR", ")", undefined].includes(tokens[at])) {
      refuse(
        at ? `${tokens[at - 1]} needs a word after it` : `${tokens[0]} needs a word before it`,
      );
    }
    const token = tokens[at++];
    if (/^(NEAR(\/.*)?|near\/\d+|~\d+)$/.test(token)) refuse("a report file does not take NEAR");
    if (QUOTES.includes(token)) refuse("a quotation mark is never closed");
    if (!/^@./.test(token))
      return phrase(token.replace(/(?<=\*).$/, (end) => (QUOTES.includes(end) ? "" : end)));
    const name = token.slice(1).toLowerCase();
    return ({ author }) => author?.replace(/^@/, "").toLowerCase() === name && [];
  }
  const test = any();
  return at < tokens.length ? refuse("a ) has no ( before it") : test;
}

const known = new WeakMap();

/** Gives a function from a post to a list: of that post with its words marked, or empty. */
export function searcher(query) {
  const test = parse(query);
  return (post) => {
    const text = wholeText(post);
    if (!known.has(post)) known.set(post, wordsOf(text));
    const found = test({ words: known.get(post), author: post.author });
    if (!found) return [];
    // Marks count code points, and must be in order and apart.
    const apart = found
      .sort(([one], [other]) => one - other)
      .filter(([start], at) => found.slice(0, at).every(([, end]) => end <= start));
    return [
      { ...post, marks: apart.map((mark) => mark.map((end) => [...text.slice(0, end)].length)) },
    ];
  };
}
