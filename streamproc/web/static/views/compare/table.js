// The totals of the compared feeds, beside those of the period before.
import { here, link, periodOf } from "../../data/address.js";
import { report } from "../../data/report.js";
import { percent, stretch, whole } from "../../parts/format.js";
import { SenseName } from "../../parts/parts.js";
import { html } from "../../vendor/libraries.min.js";

const SIGNED = new Intl.NumberFormat(undefined, { style: "percent", signDisplay: "exceptZero" });
const shareOf = (share) => (share === null ? "–" : percent(share));

const changeOf = ({ change, posts }) =>
  change !== null ? SIGNED.format(change) : posts ? "new" : "–";
const trueCountOf = ({ true_posts: count, term, sense }) =>
  count
    ? html`<span title=${count.judge && `Judged by ${count.judge}`}>
        ${whole(count.value)} <small>(${whole(count.low)}–${whole(count.high)})</small>
      </span>`
    : sense && !report
      ? html`<a href=${link({ term, view: "audit", sense, ...periodOf(here()) })}
          ><small>Audit</small></a
        >`
      : "–";

export function Table({ rows, since, before, busy, linkTo, onRemove }) {
  const audited = rows.some(({ true_posts }) => true_posts);
  const why = (row) =>
    !report && row.posts > 0 && html`<a href=${linkTo(row)}><small>Why?</small></a>`;
  const columns = Object.entries({
    Posts: ({ posts }) => html`<b>${whole(posts)}</b>`,
    "Posts before": before && ((row) => whole(row.before)),
    Change: before && ((row) => html`${changeOf(row)} ${why(row)}`),
    "Share of voice": ({ share }) => html`<b>${shareOf(share)}</b>`,
    "Share before": before && (({ share_before }) => shareOf(share_before)),
    "True count": audited && trueCountOf,
  }).filter(([, cell]) => cell);
  const relabelled = rows.filter(({ archive }) => archive?.waiting).map(({ term }) => term);
  const notes = [
    before
      ? `The period before is ${stretch(...before.map((time) => new Date(1000 * time)))}.`
      : since
        ? "The posts do not go back far enough to compare this period with the one before."
        : `${report ? "Drag across a period in a chart" : "Choose a period"} to compare it with the one before.`,
    audited &&
      "A true count is an audit's estimate for all the period's posts, with its 95% interval.",
    relabelled.length > 0 && `Still being relabelled: ${[...new Set(relabelled)].join(", ")}.`,
  ];
  return html`
    <table class="comparison" aria-busy=${busy}>
      <thead>
        <tr>
          <th scope="col">Feed</th>
          ${columns.map(([title]) => html`<th scope="col">${title}</th>`)}
          <td />
        </tr>
      </thead>
      <tbody>
        ${rows.map(
          (row, at) => html`
            <tr>
              <th scope="row">
                <a href=${linkTo(row)}><${SenseName} look=${row.look} /></a>
              </th>
              ${columns.map(([title, cell]) => html`<td data-title=${title}>${cell(row)}</td>`)}
              <td>
                <button
                  class="quiet"
                  aria-label="Remove ${row.look.name}"
                  disabled=${busy}
                  onClick=${() => onRemove(at)}
                >
                  ×
                </button>
              </td>
            </tr>
          `,
        )}
      </tbody>
    </table>
    <small>${notes.filter(Boolean).join(" ")}</small>
  `;
}
