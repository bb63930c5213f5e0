// One post as text, with its label and the words that decided it.
import { APART, partsOf, wholeText } from "../data/text.js";
import { html } from "../vendor/libraries.min.js";
import { moment, percent } from "./format.js";
import { UNSURE } from "./palette.js";
import { SenseName } from "./parts.js";

/** A sense that has gone since is shown under the name that the label has. */
export const lookOf = ({ sense, name }, looks) =>
  looks.get(sense) ?? { ...UNSURE, name: name ?? UNSURE.name };

/** `linkTo` gives the address of an author's posts. */
export function Byline({ post: { author, time, url }, linkTo }) {
  const name = author && html`<bdi>@${author.replace(/^@/, "")}</bdi>`;
  return html`
    ${name && linkTo ? html`<a href=${linkTo(author)}>${name}</a>` : name}
    ${time && html`<time datetime=${time}>${moment(time)}</time>`}
    ${/^https?:\/\//.test(url) && html`<a href=${url} rel="noreferrer" target="_blank">Open</a>`}
  `;
}

/** X writes these three characters as entities. */
const readable = (text) =>
  text.replace(/&(amp|lt|gt);/g, (_, name) => ({ amp: "&", lt: "<", gt: ">" })[name]);

const ATTACHED = { alt: "Alt text", card: "Link", poll: "Poll", tags: "Tags" };

export const Quote = ({ post }) => html`<li><q dir="auto">${readable(wholeText(post))}</q></li>`;

/** `marks` count code points in the parts as the server joins them. */
export function PostText({ post, marks = [] }) {
  let start = 0;
  return partsOf(post).map(([kind, text]) => {
    const characters = [...text];
    const inside = (edge) => Math.min(Math.max(edge - start, 0), characters.length);
    const edges = [0, ...marks.flat().map(inside), characters.length];
    start += characters.length + APART.length;
    const pieces = edges
      .slice(1)
      .map((end, at) => readable(characters.slice(edges[at], end).join("")))
      .map((piece, at) => (piece && at % 2 ? html`<mark>${piece}</mark>` : piece));
    return kind
      ? html`<p class="attached"><small>${ATTACHED[kind] ?? kind}</small> <bdi>${pieces}</bdi></p>`
      : html`<p dir="auto">${pieces}</p>`;
  });
}

/** Rounded down, as the filters and the order take it. */
export const chance = (confidence) => percent(Math.floor(100 * confidence + 1e-6), 100);

export const Confidence = ({ label: { sense, confidence, muted } }) =>
  (sense || muted) && html`<span>${muted ? "muted author" : `${chance(confidence)} sure`}</span>`;

export function LabelledPost({ label, looks }) {
  const look = lookOf(label, looks);
  return html`
    <article class="post" style=${{ "--sense": look.colour }}>
      <${PostText} post=${label} marks=${label.marks} />
      <footer>
        <${SenseName} look=${look} /> <${Confidence} label=${label} /> <${Byline} post=${label} />
      </footer>
    </article>
  `;
}
