// One post as text, with its label and the words that decided it.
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

export const Quote = ({ text }) => html`<li><q dir="auto">${readable(text)}</q></li>`;

export function PostText({ text, marks = [] }) {
  const characters = [...text]; // marks count code points
  const edges = [0, ...marks.flat(), characters.length];
  const pieces = edges
    .slice(1)
    .map((end, at) => readable(characters.slice(edges[at], end).join("")));
  return html`<p dir="auto">
    ${pieces.map((piece, at) => (at % 2 ? html`<mark>${piece}</mark>` : piece))}
  </p>`;
}

/** Rounded down, as the filters and the order take it. */
export const chance = (confidence) => percent(Math.floor(100 * confidence + 1e-6), 100);

export const Confidence = ({ label: { sense, confidence, muted } }) =>
  (sense || muted) && html`<span>${muted ? "muted author" : `${chance(confidence)} sure`}</span>`;

export function LabelledPost({ label, looks }) {
  const look = lookOf(label, looks);
  return html`
    <article class="post" style=${{ "--sense": look.colour }}>
      <${PostText} text=${label.text} marks=${label.marks} />
      <footer>
        <${SenseName} look=${look} /> <${Confidence} label=${label} /> <${Byline} post=${label} />
      </footer>
    </article>
  `;
}
