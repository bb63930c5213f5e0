// A chart over time, in which a step or a stretch can be picked by pointer or by keys.
import { ALL_TIME } from "../data/address.js";
import { isoTime, sum } from "../parts/format.js";
import { html, useRef, useState } from "../vendor/libraries.min.js";
import { barsOption, columnsOf, describeColumn, lookAt, MARGIN } from "./bars.js";
import { Chart } from "./chart.js";

const MOVES = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/**
 * Stacked bars, or else `lines`. With `shares` every bar is as tall as the next, above a strip that
 * shows the volume. `onOpen` gets the period, whether it is one step, and the look that was hit.
 */
export function TimeChart({ title, timeline, looks, shares, lines, busy, onOpen }) {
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

  function open({ from, to }, look) {
    pick(null);
    const steps = columns.slice(Math.min(from, to), Math.max(from, to) + 1).filter((x) => x.end);
    if (!steps.length) return;
    const period = {
      ...ALL_TIME,
      since: isoTime(steps[0].start),
      until: isoTime(steps.at(-1).end),
    };
    onOpen(period, from === to, look);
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
      open(range, lookAt(chart.current, y, timeline, series, columns[range.to], { shares, lines }));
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
      aria-label="${title} over time. Arrow keys choose a bar, with Shift several, and Enter opens them."
      ...${handlers}
    >
      <${Chart}
        name="bars"
        description="A value for each step of time. The list beside it has the totals."
        chart=${chart}
        option=${(width) => barsOption(timeline, series, columns, width, { shares, lines })}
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
