// Feeds side by side: as counts and as share of voice, against the period before.
import { TimeChart } from "../../charts/time.js";
import { go, link, periodOf } from "../../data/address.js";
import { get, save, useData } from "../../data/api.js";
import { report } from "../../data/report.js";
import { complain } from "../../parts/notice.js";
import { styleAt } from "../../parts/palette.js";
import { Empty, Panel, Pending } from "../../parts/parts.js";
import { PeriodChoice } from "../../parts/period.js";
import { html } from "../../vendor/libraries.min.js";
import { SearchField } from "../filters.js";
import { AddFeed, choose, feedsOf, listOf } from "./feeds.js";
import { Table } from "./table.js";

export function Compare({ place }) {
  const { data, error } = useData("feeds", {}, { seconds: 10 });
  const feeds = data && feedsOf(place, data.terms);
  return html`
    <div class="bar heading">
      <h1 tabindex="-1">Compare</h1>
      <${PeriodChoice} place=${place} />
    </div>
    ${!report && html`<${SearchField} search=${place.search} title="Only posts that match" />`}
    ${
      !feeds
        ? html`<${Pending} error=${error} />`
        : feeds.length
          ? html`<${Comparison} feeds=${feeds} terms=${data.terms} place=${place} />`
          : html`<div class="panel">
              <${Empty} title="Choose the feeds to compare">
                <${AddFeed} feeds=${feeds} terms=${data.terms} />
              <//>
            </div>`
    }
  `;
}

function Comparison({ feeds, terms, place }) {
  const filters = { search: place.search, ...periodOf(place) };
  const query = { feeds: listOf(feeds), ...filters };
  const { data, error, stale } = useData("compare", query, { seconds: 5 });
  if (!data) {
    return html`<${Pending} error=${error} />
      ${error && place.compare && !place.search && html`<p><a href=${link({ compare: "" })}>Start again</a></p>`}`;
  }

  const rows = data.feeds.map((feed, at) => {
    const name = feed.name ? `${feed.term}: ${feed.name}` : feed.term;
    return { ...feed, look: { id: `${at}`, name, ...styleAt(at) } };
  });
  const looks = new Map(rows.map(({ look }) => [look.id, look]));
  const labels = Object.fromEntries(rows.map(({ look, counts }) => [look.id, counts]));
  const timeline = { step: data.step, starts: data.starts, ends: data.ends, labels, undated: 0 };
  const postsOf = ({ term, sense }, period) =>
    link({ term, view: "posts", sense, ...filters, ...period });
  function open(period, isOneStep, look) {
    if (isOneStep && look) location.hash = postsOf(rows[look.id], period);
    else go(period);
  }
  const download = () =>
    get("compare", { ...query, format: "csv" }).then(
      ({ table }) => save("comparison.csv", table),
      complain,
    );

  const tools = html`
    <div class="tools">
      <${AddFeed} feeds=${feeds} terms=${terms} />
      <button aria-label="Download CSV" disabled=${stale} onClick=${download}>↓ CSV</button>
    </div>
  `;
  const chart = (title, kind, hint) => html`
    <${Panel} title=${title} name="growing" busy=${stale} tools=${html`<small>${hint}</small>`}>
      <${TimeChart} title=${title} timeline=${timeline} looks=${looks} onOpen=${open} ...${kind} />
    <//>
  `;
  return html`
    <${Panel} title="Feeds" tools=${tools}>
      <${Table}
        rows=${rows}
        since=${data.since}
        before=${data.before}
        busy=${stale}
        linkTo=${postsOf}
        onRemove=${(at) => choose(feeds.toSpliced(at, 1))}
      />
    <//>
    ${
      rows.some(({ counts }) => counts.some(Boolean))
        ? html`<div class="split halves">
            ${chart("Posts", { lines: true }, "Drag to zoom")}
            ${chart("Share of voice", { shares: true }, "Click a bar for its posts")}
          </div>`
        : html`<div class="panel"><${Empty} title="No dated posts in this period" /></div>`
    }
  `;
}
