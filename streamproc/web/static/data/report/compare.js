// Picks some feeds and a period out of the comparison of all feeds that a report holds.
import { isoTime, sum } from "../../parts/format.js";

const MOST_MISSING = 0.1; // as on the server

const seconds = (time) => (time ? Date.parse(time) / 1000 : null);

/** The equally long period before, as near as whole steps come to it. */
function periodBefore(since, until, { starts, ends }) {
  const from = since - (until - since);
  const at = starts.findIndex((start, at) => start < from && from < ends[at]);
  if (at < 0) return [from, since];
  const isEarly = from - starts[at] < ends[at] - from || ends[at] === since;
  return [isEarly ? starts[at] : ends[at], since];
}

/** The wanted feeds, in the steps where any of them has a post. */
function narrowed(whole, wanted) {
  const feeds = wanted.map(({ term, sense = null }) => {
    const feed = whole.feeds.find((each) => each.term === term && each.sense === sense);
    if (!feed) throw new Error("This report has no such feed.");
    return feed;
  });
  const kept = (row) => row.filter((_, at) => feeds.some(({ counts }) => counts[at]));
  return {
    step: whole.step,
    starts: kept(whole.starts),
    ends: kept(whole.ends),
    feeds: feeds.map((feed) => ({ ...feed, counts: kept(feed.counts) })),
  };
}

export function compare(whole, query) {
  const all = narrowed(whole, JSON.parse(query.feeds));
  const [since, until] = [seconds(query.since), seconds(query.until)];
  // If the posts start too late for the period before, any feed would seem to rise.
  const isHeld = since - whole.starts[0] >= (1 - MOST_MISSING) * (until - since);
  const before =
    since !== null && until !== null && isHeld ? periodBefore(since, until, all) : null;
  const within = (row, from, to) =>
    row.filter(
      (_, at) => all.starts[at] >= (from ?? -Infinity) && all.starts[at] < (to ?? Infinity),
    );
  const isWhole = since === null && until === null;

  const chosen = all.feeds.map((feed) => {
    const counts = within(feed.counts, since, until);
    return {
      ...feed,
      counts,
      posts: isWhole ? feed.posts : sum(counts),
      before: before && sum(within(feed.counts, ...before)),
      true_posts: isWhole ? feed.true_posts : null,
    };
  });
  const shareOf = (feed, field) => {
    const total = sum(chosen.map((each) => each[field]));
    return total ? feed[field] / total : null;
  };
  const feeds = chosen.map((feed) => ({
    ...feed,
    share: shareOf(feed, "posts"),
    share_before: shareOf(feed, "before"),
    change: feed.before ? feed.posts / feed.before - 1 : null,
  }));
  const [starts, ends] = [all.starts, all.ends].map((row) => within(row, since, until));
  const comparison = { since, until, before, step: all.step, starts, ends, feeds };
  return query.format ? { ...comparison, table: tableOf(comparison) } : comparison;
}

const COLUMNS =
  "row since until term sense name posts share posts_before share_before change true_posts true_low true_high";

/** A spreadsheet would run the first kind of text as a formula, and would round the second. */
function cell(value) {
  if (typeof value === "number") return +value.toFixed(4);
  const guard = /^'*(\s*[=+\-@＝＋－＠]|[\t\r]|(\d{12,}|0\d+)$)/.test(value) ? "'" : "";
  return `"${guard}${(value ?? "").replaceAll('"', '""')}"`;
}

/** The table that the server writes: each feed's total, and then its count in each step. */
function tableOf({ since, until, starts, ends, feeds }) {
  const row = (kind, times, { term, sense, name }, ...figures) => [
    kind,
    ...times.map((time) => (time === null ? null : isoTime(time))),
    term,
    sense,
    name,
    ...figures,
  ];
  const totals = feeds.map((feed) => {
    const { posts, share, before, share_before, change, true_posts: count } = feed;
    const figures = [
      posts,
      share,
      before,
      share_before,
      change,
      count?.value,
      count?.low,
      count?.high,
    ];
    return row("total", [since, until], feed, ...figures);
  });
  const steps = starts.flatMap((start, at) => {
    const all = sum(feeds.map(({ counts }) => counts[at]));
    return feeds.map((feed) =>
      row("step", [start, ends[at]], feed, feed.counts[at], feed.counts[at] / all),
    );
  });
  const columns = COLUMNS.split(" ");
  const lines = [columns, ...totals, ...steps].map((own) => columns.map((_, at) => cell(own[at])));
  return `\uFEFF${lines.join("\r\n")}\r\n`;
}
