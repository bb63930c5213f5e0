// A term's labelled posts: filter them, chart them, correct them and download them.
import { Legend, SenseChart, Undated } from "../charts/shares.js";
import { MuteDialog, RouteDialog } from "../corrections/dialogs.js";
import { RelabelOffer } from "../corrections/relabel.js";
import { given, isNarrowed, linkWith } from "../data/address.js";
import { download, refresh, useData } from "../data/api.js";
import { report } from "../data/report.js";
import { openDialog } from "../parts/dialog.js";
import { counted, sum, whole } from "../parts/format.js";
import { complain } from "../parts/notice.js";
import { Empty, Pages, Panel, Pending } from "../parts/parts.js";
import { html } from "../vendor/libraries.min.js";
import { Filters, filtersOf } from "./filters.js";
import { PostList } from "./list.js";

const PAGE = 50;
const KEYS = {
  j: "next post",
  k: "previous",
  c: "correct",
  w: "why",
  u: "take back",
  "/": "search",
};
const WHOLE_ARCHIVE = 0.9;

/** An answered post stays where it is, so that the list does not move under the reader. */
const onlyNewAnswers = (sent) =>
  sent?.edits?.every(({ action, sense }) => action === "answer" && sense);

export function Posts({ summary, looks, answers, place, stream }) {
  const { term, sense, author, order } = place;
  const filters = filtersOf(place);
  const query = given({ ...filters, sense, order });
  // The address keeps the way to this page, so that the one before it can be found.
  const trail = place.page?.split("_") ?? [];
  const page = { ...query, after: trail.at(-1), limit: PAGE };
  const found = useData("search", page, { ignores: onlyNewAnswers });
  const { data: counts, stale } = useData("counts", filters, { seconds: 3 });
  const chosen = summary.senses.find(({ id }) => id === sense);
  const charted = sense ? new Map([...looks].filter(([id]) => id === sense)) : looks;
  // The address may also give a sense by its name, or by an id that has been merged since.
  const total = !sense
    ? counts && sum(Object.values(counts.labels))
    : (counts?.labels[sense] ?? found.data?.total ?? undefined);

  const tools =
    !report &&
    html`
      <div class="tools">
        <button class="quiet" onClick=${refresh}>Refresh</button>
        ${author && html`<button onClick=${() => openDialog(MuteDialog, { summary, looks, author })}>Mute</button>`}
        ${chosen && html`<button onClick=${() => openDialog(RouteDialog, { summary, sense: chosen })}>Route</button>`}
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
    <${Shortfall}
      sampled=${found.data?.sampled}
      held=${!stale && !isNarrowed(filters) && counts?.labels}
      all=${summary.labels}
    />
    <div class="split beside">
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
      <${Panel}
        title=${found.error ? "Posts" : stale || total === undefined ? "Counting…" : counted(total, "post")}
        name="results"
        tools=${tools}
      >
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
        <${Results}
          ...${found}
          trail=${trail}
          total=${total}
          summary=${summary}
          looks=${looks}
          answers=${answers}
          stream=${stream}
        />
      <//>
    </div>
  `;
}

/** Says so if these are not all of the period's posts. A few are always on their way. */
function Shortfall({ sampled, held, all }) {
  const [part, total] = [held, all].map((labels) => sum(Object.values(labels || {})));
  if (!total || !(sampled || (held && part < WHOLE_ARCHIVE * total))) return null;
  return html`<p class="note">
    ${
      sampled
        ? "This server has no archive of the term, so these are only the posts sampled for learning."
        : `The archive holds ${whole(part)} of this period's ${whole(total)} posts.`
    }
  </p>`;
}

function Results({ data, error, stale, waiting, trail, stream, total, ...shared }) {
  if (!data) return html`<${Pending} error=${error} />`;
  const outdated = data.labels.filter(
    ({ id, now }) => now !== undefined && !shared.answers.has(id),
  );
  const first = trail.length * PAGE;
  return html`
    ${
      outdated.length > 0 &&
      html`<${RelabelOffer} term=${shared.summary.term} stream=${stream}>
        Today's model gives another sense to ${outdated.length} of the posts on this page.
      <//>`
    }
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
