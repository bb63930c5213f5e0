// Draws a timeline as stacked bars or as lines.
import { age, counted, DAY, percent, short, stretch, sum, whole } from "../parts/format.js";
import { themed } from "../parts/palette.js";
import { SenseName } from "../parts/parts.js";
import { html } from "../vendor/libraries.min.js";
import { tooltip } from "./chart.js";

export const MARGIN = { left: 40, right: 2 };
const FEWEST_COLUMNS = 6;
const MOST_IN_TOOLTIP = 8;
const LETTER_WIDTH = 6.5;

/** The steps in order, with one empty column for each silence between them, however long. */
export function columnsOf({ starts, ends }) {
  const columns = starts.flatMap((start, at) => {
    const silence = start - ends[at - 1];
    return [...(silence > 0 ? [{ silence }] : []), { at, start, end: ends[at] }];
  });
  return [...columns, ...Array(Math.max(FEWEST_COLUMNS - columns.length, 0)).fill({})];
}

const countIn = (timeline, look, { at }) => timeline.labels[look.id][at] ?? 0;
const volumeIn = (timeline, series, column) =>
  sum(series.map((look) => countIn(timeline, look, column)));

/** The look whose part of a column is at this height, if any is, or whose line is nearest. */
export function lookAt(chart, y, timeline, series, column, { shares, lines }) {
  const value = chart.convertFromPixel({ yAxisIndex: 0 }, y);
  const distance = (look) => Math.abs(countIn(timeline, look, column) - value);
  if (lines) return series.toSorted((one, other) => distance(one) - distance(other))[0];
  let left = shares ? value * volumeIn(timeline, series, column) : value;
  return left > 0 ? series.find((look) => (left -= countIn(timeline, look, column)) <= 0) : null;
}

export function describeColumn(timeline, series, column) {
  if (!column.end) return column.silence ? `No posts for ${age(column.silence)}` : "No posts";
  const count = (look) => countIn(timeline, look, column);
  const largest = series.filter(count).sort((one, other) => count(other) - count(one));
  return html`
    <strong>${stretch(new Date(column.start * 1000), new Date(column.end * 1000))}</strong>
    <div>${counted(sum(series.map(count)), "post")}</div>
    ${largest
      .slice(0, MOST_IN_TOOLTIP)
      .map((look) => html`<div><${SenseName} look=${look} /> <b>${whole(count(look))}</b></div>`)}
  `;
}

/**
 * As many ticks as fit, and before all others those after a silence. A second line gives the date,
 * or the year, there and wherever it changes. A tick at the right edge ends at its bar.
 */
function ticksOf(columns, step, width) {
  // Days are counted in UTC, so only shorter steps can be given in local time.
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const [day, year] = [{ month: "short", day: "numeric" }, { year: "numeric" }];
  const [zone, fine, coarse] =
    step < DAY
      ? [undefined, clock, { ...day, ...year }]
      : ["UTC", step < 28 * DAY ? day : { month: "short" }, year];
  const formats = [fine, coarse].map(
    (style) => new Intl.DateTimeFormat(undefined, { ...style, timeZone: zone }),
  );
  const columnWidth = (width - MARGIN.left - MARGIN.right) / columns.length;
  const ticks = columns.map(() => null);

  function place(at, opensRun) {
    const [above, below] = formats.map((format) => format.format(columns[at].start * 1000));
    const known = !opensRun && ticks.slice(0, at).findLast(Boolean)?.below === below;
    const lines = step >= 365 * DAY ? [below] : known ? [above] : [above, below];
    const room = (LETTER_WIDTH * Math.max(...lines.map((line) => line.length)) + 14) / columnWidth;
    const atEdge = at > 0 && at + room > columns.length;
    const from = atEdge ? at + 1 - room : at;
    const collides = ticks.some((tick) => tick && tick.from < from + room && from < tick.to);
    if (collides || (atEdge && !opensRun)) return;
    ticks[at] = { text: lines.join("\n"), below, from, to: from + room, atEdge };
  }
  const bars = [...columns.keys()].filter((at) => columns[at].end);
  const silenceBefore = (at) => (at ? (columns[at - 1].silence ?? 0) : Infinity);
  const openers = bars.filter(silenceBefore).sort((a, b) => silenceBefore(b) - silenceBefore(a));
  for (const at of openers) place(at, true);
  for (const at of bars.filter((each) => !silenceBefore(each))) place(at, false);

  const shift = -columnWidth / 2;
  return ticks.map((tick) => ({
    value: tick?.text ?? "",
    textStyle: { align: tick?.atEdge ? "right" : "left", padding: [0, shift, 0, shift] },
  }));
}

export function barsOption(timeline, series, columns, width, { shares, lines }) {
  const volumes = columns.map((column) => volumeIn(timeline, series, column));
  const most = Math.max(...(lines ? series.flatMap(({ id }) => timeline.labels[id]) : volumes));
  const ticks = ticksOf(columns, timeline.step, width);
  const text = { color: themed("faint"), fontSize: 11 };
  const grid = { ...MARGIN, outerBoundsMode: "none" };
  const xAxis = {
    type: "category",
    data: ticks,
    axisTick: { show: false },
    axisLine: { show: false },
    axisLabel: { ...text, lineHeight: 13, interval: (at) => ticks[at].value !== "" },
  };
  const yAxis = (formatter, scale) => ({
    min: 0,
    splitLine: { lineStyle: { color: themed("line") } },
    axisLabel: { ...text, formatter: (value) => formatter(value) },
    ...scale,
  });
  const bars = { type: "bar", barCategoryGap: "14%", emphasis: { disabled: true } };
  const few = Math.min(5, most / 5); // the shares of so few posts mean little, and are drawn faint
  const stripes = { color: "#fff9", dashArrayX: [1, 0], dashArrayY: [2, 4] };
  const silences = {
    ...bars,
    stack: "senses",
    data: columns.map(({ silence }) => (silence > timeline.step ? (shares ? 1 : most) : null)),
    itemStyle: { color: "transparent" },
    label: { show: true, color: themed("faint"), formatter: "≈", rotate: 90 },
  };
  const line = (look) => ({
    type: "line",
    data: columns.map((column) =>
      column.end ? countIn(timeline, look, column) : column.silence && { value: 0, symbol: "none" },
    ),
    symbol: look.shape,
    symbolSize: 6,
    showAllSymbol: true,
    itemStyle: { color: look.colour },
    lineStyle: { type: look.round ? "dashed" : "solid" },
    emphasis: { disabled: true },
  });
  const stacked = (look) => ({
    ...bars,
    stack: "senses",
    data: columns.map((column, at) => ({
      value: countIn(timeline, look, column) / ((shares && volumes[at]) || 1),
      itemStyle: { opacity: shares && volumes[at] < few ? 0.3 : 1 },
    })),
    itemStyle: {
      color: look.colour,
      decal: look.round ? { ...stripes, rotation: look.round } : undefined,
    },
  });
  const senses = series.map(lines ? line : stacked);
  const tip = tooltip("axis", ([{ dataIndex }]) =>
    describeColumn(timeline, series, columns[dataIndex]),
  );
  if (!shares) {
    return {
      grid: { ...grid, top: 8, bottom: 36 },
      xAxis,
      yAxis: yAxis(short, { splitNumber: lines ? 4 : 2, minInterval: 1 }),
      tooltip: tip,
      series: [silences, ...senses],
    };
  }
  const strip = { xAxisIndex: 1, yAxisIndex: 1, itemStyle: { color: themed("volume") } };
  return {
    grid: [
      { ...grid, top: 8, bottom: 80 },
      { ...grid, height: 28, bottom: 36 },
    ],
    xAxis: [
      { ...xAxis, axisLabel: { show: false } },
      { ...xAxis, gridIndex: 1 },
    ],
    yAxis: [
      yAxis(percent, { max: 1, interval: 0.5 }),
      yAxis(short, { gridIndex: 1, max: most, interval: most }),
    ],
    tooltip: tip,
    series: [silences, ...senses, { ...bars, ...strip, data: volumes }],
  };
}
