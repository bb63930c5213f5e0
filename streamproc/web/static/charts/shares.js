// A term's senses over time, and their totals.
import { go, here, link } from "../data/address.js";
import { counted, percent, sum, whole } from "../parts/format.js";
import { SenseName } from "../parts/parts.js";
import { html } from "../vendor/libraries.min.js";
import { TimeChart } from "./time.js";

/** A bar opens its posts, and a drag across the bars zooms in on their time. */
export function SenseChart({ term, ...chart }) {
  function open(period, isOneBar, sense) {
    const posts = { view: "posts", ...(sense && { sense: sense.id }) };
    const wanted = { term, ...period, ...(isOneBar && posts) };
    if (here().term === term) go(wanted);
    else location.hash = link(wanted);
  }
  return html`<${TimeChart} title="Senses of ${term}" onOpen=${open} ...${chart} />`;
}

/** Says how many of the term's posts a chart leaves out, and links to them. */
export function Undated({ term, timeline: { undated } }) {
  const posts = link({ term, view: "posts", undated: true });
  return (
    undated > 0 &&
    html`<small><a href=${posts}>${counted(undated, "undated post")}</a> cannot be charted.</small>`
  );
}

/** Each sense's part of `labels`, the largest first. `linkTo` gives a sense's address. */
export function Legend({ labels, looks, linkTo, chosen, most = Infinity }) {
  const count = ({ id }) => labels[id] ?? 0;
  const listed = [...looks.values()]
    .filter((look) => count(look) || look.id === chosen)
    .sort((one, other) => count(other) - count(one));
  const all = sum(listed.map(count));
  const shown = listed.length > most + 1 ? listed.slice(0, most) : listed;
  const rest = listed.slice(shown.length);
  const figures = (posts) => html`<small>${whole(posts)}</small> <b>${percent(posts, all)}</b>`;
  return html`
    <ul class="legend">
      ${shown.map(
        (look) => html`
          <li key=${look.id}>
            <a href=${linkTo(look.id)} title=${look.name} aria-current=${look.id === chosen}>
              <${SenseName} look=${look} /> ${figures(count(look))}
            </a>
          </li>
        `,
      )}
      ${
        rest.length > 0 &&
        html`<li>
          <a href=${linkTo(null)}>
            <small class="sense-name">${rest.length} more</small> ${figures(sum(rest.map(count)))}
          </a>
        </li>`
      }
    </ul>
  `;
}
