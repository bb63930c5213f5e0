// A term's labelled posts: filter them, chart them, correct them and download them.
import { Legend, SenseChart, Undated } from "../charts/shares.js";
import { MuteDialog, RouteDialog } from "../corrections/dialogs.js";
import { given, isNarrowed, linkWith } from "../data/address.js";
import { download, refresh, useData } from "../data/api.js";
import { report } from "../data/report.js";
import { openDialog } from "../parts/dialog.js";
import { counted, sum, whole } from "../parts/format.js";
import { complain } from "../parts/notice.js";
import { Empty, Pages, Panel, Pending, Problem } from "../parts/parts.js";
import { html } from "../vendor/libraries.min.js";
import { Filters, filtersOf } from "./filters.js";
import { useFound } from "./found.js";
import { PostList } from "./list.js";
import { canAskWhy, Why } from "./why.js";

const PAGE = 50;
const KEYS = {
  j: "next post",
  k: "previous",
  c: "correct",
  w: "why",
  u: "take back",
  "/": "search",
};

export function Posts({ summary, looks, answers, place }) {
  const { term, sense, author, order } = place;
  const filters = filtersOf(place);
  const query = given({ ...filters, sense, order });
  // The address keeps the way to this page, so that the one before it can be found.
  const trail = place.page?.split("_") ?? [];
  const page = { ...query, after: trail.at(-1), limit: PAGE };
  const revision = summary.archive?.revision;
  const found = useFound(page, revision);
  const { data: counts, stale } = useData("counts", filters, { seconds: 2, revision });
  const chosen = summary.senses.find(({ id }) => id === sense);
  const charted = sense ? new Map([...looks].filter(([id]) => id === sense)) : looks;
  // The address may also give a sense by its name, or by an id that has been merged since.
  const total = !sense
    ? counts && sum(Object.values(counts.labels))
    : (counts?.labels[sense] ?? found.data?.total ?? undefined);

  const isPart = report && isNarrowed(filters) && report.terms[term].posts.length < summary.posts;
  const heading = counted(total, "post") + (isPart ? " in this report" : "");

  const tools =
    !report &&
    html`
      <div class="tools">
        <button class="quiet" onClick=${refresh}>Refresh</button>
        ${author && html`<button onClick=${() => openDialog(MuteDialog, { summary, looks, author })}>Mute</button>`}
        ${chosen && html`<button onClick=${() => openDialog(RouteDialog, { summary, looks, sense: chosen })}>Route</button>`}
        ${Object.entries({ csv: "CSV", jsonl: "JSON Lines" }).map(
          ([format, name]) => html`
            <button
              aria-label="Download ${name}"
              disabled=${!found.data || found.stale}
              onClick=${() => download({ ...query, format }).catch(complain)}
            >
              ↓ ${name}
            </button>
          `,
        )}
      </div>
    `;
  return html`
    <${Filters} place=${place} />
    <${Shortfall} sampled=${found.data?.sampled} isPart=${isPart} summary=${summary} />
    <${Problem} error=${found.error?.passing ? null : found.error} />
    ${
      (!found.error || found.error.passing) &&
      html`<div class="split beside">
        <${Panel}
          title="Senses"
          name="facets"
          busy=${stale}
          tools=${sense && html`<a href=${linkWith({ sense: null })}>Show all</a>`}
        >
          ${
            counts &&
            html`<${Legend}
              labels=${counts.labels}
              looks=${looks}
              chosen=${sense}
              linkTo=${(id) => linkWith({ sense: id === sense ? null : id })}
            />`
          }
        <//>
        <div class="stack">
          <${Panel} title=${stale || total === undefined ? "Counting…" : heading} tools=${tools}>
            ${
              counts &&
              !place.undated &&
              html`<${SenseChart}
                  term=${term}
                  timeline=${counts.timeline}
                  looks=${charted}
                  busy=${stale}
                />
                ${!sense && html`<${Undated} term=${term} timeline=${counts.timeline} />`}`
            }
          <//>
          ${canAskWhy(place) && total !== 0 && html`<${Why} query=${{ ...filters, sense }} place=${place} summary=${summary} looks=${looks} />`}
          <section class="panel results" aria-label="Found posts">
            <${Results}
              ...${found}
              trail=${trail}
              total=${total}
              summary=${summary}
              looks=${looks}
              answers=${answers}
            />
          </section>
        </div>
      </div>`
    }
  `;
}

/** Says so if not all of the term's posts are searched. */
function Shortfall({ sampled, isPart, summary }) {
  if (sampled) {
    return html`<p class="note">
      This server has no archive of the term, so these are only the posts sampled for learning.
    </p>`;
  }
  if (!isPart) return null;
  const { posts } = report.terms[summary.term];
  return html`<p class="note">
    ${`This report holds ${whole(posts.length)} of the term's ${whole(summary.posts)} posts, and only those are searched and counted here.`}
  </p>`;
}

function Results({ data, error, stale, waiting, trail, total, ...shared }) {
  if (!data) return html`<${Pending} error=${error} />`;
  const first = trail.length * PAGE;
  return html`
    ${report && data.total < total && html`<p class="note">This report holds ${whole(data.total)} of these posts.</p>`}
    <div aria-busy=${waiting}>
      ${
        data.labels.length
          ? html`<${PostList}
              ...${shared}
              labels=${data.labels}
              linkToAuthor=${(author) => linkWith({ author })}
            />`
          : html`<${Empty} title="No post matches" />`
      }
    </div>
    <${Pages}
      of="posts"
      previous=${trail.length > 0 && (trail.slice(0, -1).join("_") || null)}
      next=${!stale && data.next !== null && [...trail, data.next].join("_")}
    >
      ${whole(first + 1)}–${whole(first + data.labels.length)}
    <//>
    ${
      !report &&
      html`<small class="keys"
        >${Object.entries(KEYS).map(([key, does]) => html`<span><kbd>${key}</kbd> ${does}</span>`)}</small
      >`
    }
  `;
}
