// Which feeds are compared. A feed is a term's posts, or those of one of its senses.
import { go } from "../../data/address.js";
import { distinctName } from "../../parts/palette.js";
import { html } from "../../vendor/libraries.min.js";

const [MOST_FEEDS, FIRST_FEEDS] = [20, 5];

const keyOf = ({ term, sense }) => JSON.stringify(sense ? { term, sense } : { term });
export const listOf = (feeds) => `[${feeds.map(keyOf).join(",")}]`;
export const choose = (feeds) => go({ compare: listOf(feeds) });

function listed(text) {
  try {
    return JSON.parse(text).filter(({ term }) => typeof term === "string");
  } catch {
    return null;
  }
}

/** Those in the address. At first they are the described meanings, or else the busiest terms. */
export function feedsOf(place, terms) {
  const described = terms.filter(({ wanted }) => wanted);
  const first = (described.length > 1 ? described : terms).slice(0, FIRST_FEEDS);
  // By name, so that the colours stay when one term overtakes another.
  first.sort((one, other) => one.term.localeCompare(other.term));
  const feeds = listed(place.compare) ?? first.map(({ term, wanted }) => ({ term, sense: wanted }));
  return feeds.filter((feed) => terms.some(({ term }) => term === feed.term));
}

export function AddFeed({ feeds, terms }) {
  const taken = new Set(feeds.map(keyOf));
  const option = (feed, name) =>
    html`<option value=${keyOf(feed)} disabled=${taken.has(keyOf(feed))}>${name}</option>`;
  function add({ target }) {
    choose([...feeds, JSON.parse(target.value)]);
    target.value = "";
  }
  return html`
    <select
      class="add-feed"
      aria-label="Add a feed"
      disabled=${feeds.length >= MOST_FEEDS}
      onChange=${add}
    >
      <option value="">Add a feed…</option>
      ${terms.map(
        ({ term, senses }) => html`
          <optgroup label=${term}>
            ${option({ term }, `All posts with “${term}”`)}
            ${senses.map((sense) => option({ term, sense: sense.id }, distinctName(sense, senses)))}
          </optgroup>
        `,
      )}
    </select>
  `;
}
