// The archive's language of searches, all but NEAR, for the posts inside a report.
import { wholeText } from "../text.js";

const QUOTES = '"“”„＂';
const TOKEN = new RegExp(
  `[${QUOTES}][^${QUOTES}]*[${QUOTES}]\\*?|[()]|-(?=[^\\s)])|[^\\s()${QUOTES}]+|\\S`,
  "gu",
);
const UNSPACED = String.raw`\p{sc=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}`;
const RUN = String.raw`[[\p{L}\p{Nd}\p{M}]--[${UNSPACED}\uFE0F\u20E3]]+`;
// A script without spaces goes by the character. Links and HTML entities hold no words.
const WORD = new RegExp(
  String.raw`https?://\S+|&#?\w+;|(?<tag>(?<![\p{L}\p{Nd}])[#@][\p{L}\p{Nd}\p{M}_]+)` +
    String.raw`|(?<word>[${UNSPACED}\p{Extended_Pictographic}\p{Regional_Indicator}]|${RUN})`,
  "gv",
);
const PART_OF_TAG = new RegExp(
  String.raw`[${UNSPACED}]|\p{Nd}+|\p{Lu}{2,}(?=\p{Lu}\p{Ll})|\p{Ll}?\p{Lu}*[[\p{L}\p{M}]--[\p{Lu}${UNSPACED}]]*`,
  "gv",
);

export const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize()
    .toLowerCase();

/** Each word with its place. Hashtags and handles fall into their parts. */
function wordsOf(text) {
  const at = (start, word) => ({ word: folded(word), start, end: start + word.length });
  return [...text.matchAll(WORD)].flatMap(({ index, groups: { tag, word } }) => {
    if (!tag) return word ? at(index, word) : [];
    const parts = [...tag.matchAll(PART_OF_TAG)].filter(([part]) => part);
    return parts.map((part) => at(index + part.index, part[0]));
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
  const isPunctuation = (token) => !/[()"“”„＂*|-]|&&/.test(token) && /^[\p{P}+=]+$/u.test(token);
  const tokens = query
    .match(TOKEN)
    .filter((token, _, all) => all.length < 2 || !isPunctuation(token));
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
