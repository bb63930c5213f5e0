// The filters of a term's posts: as controls, and as the fields of a call.
import { given, go, linkWith, periodOf } from "../data/address.js";
import { refresh } from "../data/api.js";
import { report } from "../data/report.js";
import { Choice, useKeys } from "../parts/parts.js";
import { html, useLayoutEffect, useRef, useState } from "../vendor/libraries.min.js";

const ORDERS = { newest: "Newest first", oldest: "Oldest first", "least-sure": "Least sure first" };
// Each is the least confidence, and the one that is too much.
const CONFIDENCES = {
  "-": "Any confidence",
  "0.9-": "90% sure or more",
  "0.7-": "70% sure or more",
  "-0.9": "Under 90% sure",
  "-0.7": "Under 70% sure",
  "-0.5": "Under 50% sure",
};

/** All but the sense and the order, which the counts by sense and time do not need. */
export function filtersOf({ term, search, author, confidence = "-", ...place }) {
  const [confidence_from, confidence_below] = confidence.split("-").map((end) => end || null);
  return given({ term, search, author, confidence_from, confidence_below, ...periodOf(place) });
}

const EXAMPLES = {
  "recall battery": "both words",
  "recall OR settlement": "either word",
  "recall -battery": "without a word, as with NOT",
  '"battery recall"': "the phrase",
  "recall*": "any word that starts with it",
  ...(!report && { "battery NEAR/3 fire": "at most three words between" }),
  "(ford OR gm) AND recall": "a group",
  "@name": "posts by that author",
};

/** `children` are further controls of the same row. */
export function SearchField({ search = "", title, children }) {
  const field = useRef();
  const [helping, setHelping] = useState(false);
  useLayoutEffect(() => void (field.current.value = search), [search]);
  useKeys({ "/": () => field.current.focus() });
  function submit(event) {
    event.preventDefault();
    const typed = field.current.value.trim();
    if (typed === search) refresh();
    else go({ search: typed || null });
  }
  return html`
    <form class="bar filters" role="search" onSubmit=${submit}>
      <div class="query">
        <input
          ref=${field}
          type="search"
          dir="auto"
          autocapitalize="off"
          aria-label=${title}
          placeholder=${title}
          onInput=${(event) => event.target.value || submit(event)}
        />
        <button>Search</button>
        <button
          type="button"
          aria-label="How to search"
          aria-expanded=${helping}
          onClick=${() => setHelping(!helping)}
        >
          ?
        </button>
      </div>
      ${children}
    </form>
    ${
      helping &&
      html`<dl class="panel syntax">
        ${Object.entries(EXAMPLES).map(
          ([query, finds]) =>
            html`<div>
              <dt><code>${query}</code></dt>
              <dd>${finds}</dd>
            </div>`,
        )}
      </dl>`
    }
  `;
}

export function Filters({ place: { search, author, confidence = "-", order = "newest" } }) {
  return html`
    <${SearchField} search=${search} title="Words to find">
      ${author && html`<a class="button" href=${linkWith({ author: null })} title="Show all authors">By <bdi>${author}</bdi> ×</a>`}
      <${Choice}
        title="Confidence"
        options=${{ [confidence]: `Confidence ${confidence}`, ...CONFIDENCES }}
        value=${confidence}
        onChoose=${(value) => go({ confidence: value === "-" ? null : value })}
      />
      <${Choice}
        title="Order"
        options=${ORDERS}
        value=${order}
        onChoose=${(order) => go({ order })}
      />
    <//>
  `;
}
