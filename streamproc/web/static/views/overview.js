// The first view: how the stream is doing, and a card for each term.
import { Legend, SenseChart, Undated } from "../charts/shares.js";
import { Standing } from "../corrections/relabel.js";
import { AddTermsDialog } from "../corrections/terms.js";
import { link, linkWith, periodOf } from "../data/address.js";
import { useData } from "../data/api.js";
import { report } from "../data/report.js";
import { openDialog } from "../parts/dialog.js";
import { age, counted, percent, sum, whole } from "../parts/format.js";
import { looksOf } from "../parts/palette.js";
import { Empty, Figures, Learning, Pages, Pending } from "../parts/parts.js";
import { PeriodChoice } from "../parts/period.js";
import { html } from "../vendor/libraries.min.js";

const PAGE = 12;
const SENSES_LISTED = 5;

export function Overview({ place, stream }) {
  const page = Math.max(parseInt(place.page) || 1, 1);
  const [search, period] = [place.search ?? "", periodOf(place)];
  const query = { search, offset: (page - 1) * PAGE, limit: PAGE, ...period };
  const { data, error, stale } = useData("overview", query, { seconds: 2 });
  const find = (event) => location.replace(linkWith({ search: event.target.value || null }));
  return html`
    <h1 class="unseen" tabindex="-1">Overview</h1>
    <${Figures} name="tiles" figures=${figuresOf(stream)} />
    ${stream.dead_letter_reason && html`<p class="note">The commonest reason for a dead letter: ${stream.dead_letter_reason}</p>`}
    <div class="bar">
      <h2>Terms</h2>
      ${
        (stream.tracked > PAGE || search) &&
        html`<input
          type="search"
          aria-label="Find a term"
          placeholder="Find a term"
          value=${search}
          onInput=${find}
        />`
      }
      ${
        !report &&
        html`
          <${PeriodChoice} place=${place} />
          <button class="primary" onClick=${() => openDialog(AddTermsDialog, { stream })}>
            Add a term
          </button>
        `
      }
    </div>
    ${data ? html`<${Terms} stream=${data} page=${page} period=${period} stale=${stale} />` : html`<${Pending} error=${error} />`}
  `;
}

function figuresOf({ totals, workers, lag, posts_per_second, tracked }) {
  const counts = [
    [
      "Posts read",
      whole(totals.posts),
      [
        totals.dead_letters > 0 && counted(totals.dead_letters, "dead letter"),
        totals.lost > 0 && `${whole(totals.lost)} lost to retention`,
      ]
        .filter(Boolean)
        .join(", "),
    ],
    [report ? "Labels" : "Labels sent", whole(totals.labels), counted(tracked, "term")],
  ];
  const pace = [
    ["Posts a second", whole(posts_per_second), counted(workers.length, "worker")],
    lag !== null && ["Lag", whole(lag), "messages waiting"],
  ];
  return report ? counts : [...counts, ...pace];
}

function Terms({ stream, page, period, stale }) {
  const { terms, tracked, matching } = stream;
  if (!tracked) {
    return html`<${Empty} title="No term is tracked"
      >Add a name, such as apple or jaguar, to find its meanings.<//
    >`;
  }
  if (!matching) return html`<${Empty} title="No term matches" />`;
  const pages = Math.ceil(matching / PAGE);
  return html`
    <div class="cards" aria-busy=${stale}>
      ${terms.map((each) => html`<${TermCard} key=${each.term} ...${each} stream=${stream} period=${period} />`)}
    </div>
    <${Pages} of="terms" previous=${page > 1 && page - 1} next=${page < pages && page + 1}>
      Page ${page} of ${whole(pages)}
    <//>
  `;
}

export function termFigures(labels, modelAge) {
  const posts = sum(Object.values(labels));
  const unsure = labels.unsure ?? 0;
  return [
    ["Posts", whole(posts)],
    ["Unsure", whole(unsure), percent(unsure, posts)],
    !report && ["Model age", modelAge === null ? "–" : age(modelAge)],
  ];
}

function TermCard({ term, posts, model, model_age, senses, labels, timeline, archive, ...shared }) {
  const { stream, period } = shared;
  const looks = looksOf(senses);
  const linkTo = (sense) => link({ term, ...period, ...(sense && { view: "posts", sense }) });
  return html`
    <article class="panel term-card" aria-label=${term}>
      <header>
        <h3><a href=${linkTo(null)} dir="auto">${term}</a></h3>
        <small>${senses.length > 0 && counted(senses.length, "sense")}</small>
      </header>
      <${Figures} figures=${termFigures(labels, model_age)} />
      ${
        model === null || !posts
          ? html`<${Learning} posts=${posts} needed=${stream.posts_needed} />`
          : html`
              <${SenseChart} term=${term} timeline=${timeline} looks=${looks} shares />
              <${Undated} term=${term} timeline=${timeline} />
              <${Legend} labels=${labels} looks=${looks} linkTo=${linkTo} most=${SENSES_LISTED} />
            `
      }
      <${Standing} term=${term} archive=${archive} stream=${stream} />
    </article>
  `;
}
