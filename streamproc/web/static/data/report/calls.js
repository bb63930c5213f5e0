// Answers the page's calls from the data inside a report, which has no server to ask.
import { sum } from "../../parts/format.js";
import { isNarrowed } from "../address.js";
import { report } from "../report.js";
import { compare } from "./compare.js";
import { folded, searcher } from "./search.js";

const byTime = (one, other) => (one.time ?? "").localeCompare(other.time ?? "");
const ORDERS = {
  newest: (one, other) => byTime(other, one),
  oldest: byTime,
  "least-sure": (one, other) => one.confidence - other.confidence,
};
const senseOf = ({ sense }) => sense ?? "unsure";

export function fromReport(call, query) {
  if (call === "overview") return overview(query);
  if (call === "feeds") return report.feeds;
  if (call === "compare") return compare(report.comparison, query);
  if (!Object.hasOwn(report.terms, query.term)) throw new Error("This report has no such term.");
  const { summary, graph, posts } = report.terms[query.term];
  if (call === "graph") return graph;
  if (call === "search") return page(matching(posts, query), query);
  if (call === "counts" && isNarrowed(query))
    return countsOf(matching(posts, query), summary.timeline);
  return { ...summary, ...counts(summary, query) };
}

function overview({ search = "", offset = 0, limit }) {
  const terms = report.overview.terms.filter(({ term }) =>
    folded(term).includes(folded(search.trim())),
  );
  const shown = terms.slice(offset, offset + limit);
  return { ...report.overview, matching: terms.length, terms: shown };
}

function isWithin(time, { since, until, undated }) {
  if (undated) return !time;
  if (!since && !until) return true;
  return time && !(time < Date.parse(since)) && !(time >= Date.parse(until));
}

/** A period picked in the comparison can cut through the term's own steps, but not through those. */
function timelineFor({ term, timeline }, { since, until }) {
  const cuts = (time) =>
    timeline.starts.some((start, at) => start < time && time < timeline.ends[at]);
  if (![since, until].some((time) => cuts(Date.parse(time) / 1000))) return timeline;
  const { feeds, ...steps } = report.comparison;
  const [whole, ...senses] = feeds.filter((feed) => feed.term === term);
  const unsure = whole.counts.map((all, at) => all - sum(senses.map(({ counts }) => counts[at])));
  const labels = Object.fromEntries(senses.map(({ sense, counts }) => [sense, counts]));
  return { ...timeline, ...steps, labels: { ...labels, unsure } };
}

/** A report's steps are fixed, so a shorter period has fewer steps and no finer ones. */
function counts(summary, period) {
  const [labels, timeline] = [summary.labels, timelineFor(summary, period)];
  if (period.undated) {
    const undated = ([sense, count]) => [sense, count - sum(timeline.labels[sense] ?? [])];
    const none = { ...timeline, starts: [], ends: [], labels: {} };
    return { labels: Object.fromEntries(Object.entries(labels).map(undated)), timeline: none };
  }
  if (!period.since && !period.until) return { labels, timeline };
  const kept = (row) => row.filter((_, at) => isWithin(1000 * timeline.starts[at], period));
  const rows = Object.entries(timeline.labels).map(([sense, row]) => [sense, kept(row)]);
  return {
    labels: Object.fromEntries(rows.map(([sense, row]) => [sense, sum(row)])),
    timeline: {
      ...timeline,
      starts: kept(timeline.starts),
      ends: kept(timeline.ends),
      labels: Object.fromEntries(rows),
      undated: 0,
    },
  };
}

/** Counts posts in the steps of the whole term's timeline. */
function countsOf(posts, timeline) {
  const senses = [...Map.groupBy(posts, senseOf)];
  const inStep = (own, at) =>
    own.filter(({ time }) => {
      const seconds = Date.parse(time) / 1000;
      return seconds >= timeline.starts[at] && seconds < timeline.ends[at];
    }).length;
  const rows = senses.map(([sense, own]) => [
    sense,
    timeline.starts.map((_, at) => inStep(own, at)),
  ]);
  return {
    labels: Object.fromEntries(senses.map(([sense, own]) => [sense, own.length])),
    timeline: { ...timeline, labels: Object.fromEntries(rows), undated: 0 },
  };
}

function matching(posts, query) {
  const { sense, search = "", author, confidence_from, confidence_below } = query;
  const kept = posts.filter(
    (post) =>
      (!sense || senseOf(post) === sense) &&
      (!author || post.author === author) &&
      isWithin(post.time && Date.parse(post.time), query) &&
      !(post.confidence < confidence_from || post.confidence >= confidence_below),
  );
  return search.trim() ? kept.flatMap(searcher(search)) : kept;
}

function page(posts, { order, after = 0, limit }) {
  const [start, total] = [Number(after), posts.length];
  const labels = posts.toSorted(ORDERS[order] ?? ORDERS.newest).slice(start, start + limit);
  return { labels, total, next: start + limit < total ? `${start + limit}` : null };
}
