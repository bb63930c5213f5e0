// Senses over time. A bar opens its posts, and a drag across the bars zooms in on their time.
import { ALL_TIME, go, here, link } from "../data/address.js";
import { counted, isoTime, percent, sum, whole } from "../parts/format.js";
import { SenseName } from "../parts/parts.js";
import { html, useRef, useState } from "../vendor/libraries.min.js";
import { barsOption, columnsOf, describeColumn, MARGIN, senseAt } from "./bars.js";
import { Chart } from "./chart.js";

const MOVES = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/** With `shares` every bar is as tall as the next, above a strip that shows the volume. */
export function TimeChart({ term, timeline, looks, shares, busy }) {
  const series = [...looks.values()].filter((look) => timeline.labels[look.id]?.some(Boolean));
  const columns = columnsOf(timeline);
  const chart = useRef();
  // The columns picked so far: `from` is where the drag or the selection began.
  const [picked, pick] = useState(null);
  // The shares of a few dated posts would be taken for those of all.
  const dated = sum(Object.values(timeline.labels).flat());
  if (!series.length || (shares && 10 * dated < timeline.undated)) return null;

  const clamped = (at) => Math.min(Math.max(at, 0), columns.length - 1);
  function columnAt({ clientX, currentTarget }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    const along = (clientX - left - MARGIN.left) / (width - MARGIN.left - MARGIN.right);
    return clamped(Math.floor(along * columns.length));
  }

  function open({ from, to }, sense) {
    pick(null);
    const steps = columns.slice(Math.min(from, to), Math.max(from, to) + 1).filter((x) => x.end);
    if (!steps.length) return;
    const period = {
      ...ALL_TIME,
      since: isoTime(steps[0].start),
      until: isoTime(steps.at(-1).end),
    };
    const posts = { view: "posts", ...(sense && { sense: sense.id }) };
    const wanted = { term, ...period, ...(from === to && posts) };
    if (here().term === term) go(wanted);
    else location.hash = link(wanted);
  }

  const handlers = {
    onPointerDown(event) {
      if (event.button === 0) pick({ from: columnAt(event), to: columnAt(event), dragging: true });
    },
    onPointerMove: (event) => picked?.dragging && pick({ ...picked, to: columnAt(event) }),
    onPointerUp(event) {
      if (!picked?.dragging) return;
      const y = event.clientY - event.currentTarget.getBoundingClientRect().top;
      const range = { ...picked, to: columnAt(event) };
      open(range, senseAt(chart.current, y, timeline, series, columns[range.to], shares));
    },
    onPointerLeave: () => picked?.dragging && pick(null),
    onBlur: () => pick(null),
    onKeyDown(event) {
      if (event.key === "Enter" && picked) return open(picked);
      if (!Object.hasOwn(MOVES, event.key)) return;
      event.preventDefault();
      const to = clamped((picked?.to ?? -1) + MOVES[event.key]);
      pick({ from: event.shiftKey ? (picked?.from ?? to) : to, to });
      chart.current.dispatchAction({ type: "showTip", seriesIndex: 1, dataIndex: to });
    },
  };
  const across = (count) => `${(100 * count) / columns.length}%`;
  return html`
    <div
      class="time-chart ${shares ? "shares" : ""}"
      role="group"
      tabindex="0"
      aria-busy=${busy}
      aria-label="Senses of ${term} over time. Arrow keys choose a bar, with Shift several, and Enter opens them."
      ...${handlers}
    >
      <${Chart}
        name="bars"
        description="A bar for each step of time. The list of senses has the totals."
        chart=${chart}
        option=${(width) => barsOption(timeline, series, columns, shares, width)}
        inputs=${[JSON.stringify([timeline, series, shares])]}
      />
      ${
        picked &&
        html`<div class="picked" style=${{ left: `${MARGIN.left}px`, right: `${MARGIN.right}px` }}>
          <i
            style=${{
              left: across(Math.min(picked.from, picked.to)),
              width: across(Math.abs(picked.to - picked.from) + 1),
            }}
          />
        </div>`
      }
      <span class="unseen" role="status">
        ${picked && !picked.dragging && describeColumn(timeline, series, columns[picked.to] ?? {})}
      </span>
    </div>
  `;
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
