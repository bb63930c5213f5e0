// Picks some feeds and a period out of the comparison of all feeds that a report holds.
import { sum } from "../../parts/format.js";

const seconds = (time) => (time ? Date.parse(time) / 1000 : null);

/** The equally long period before, as near as whole steps come to it. */
function periodBefore(since, until, { starts, ends }) {
  const from = since - (until - since);
  const at = starts.findIndex((start, at) => start < from && from < ends[at]);
  if (at < 0) return [from, since];
  const isEarly = from - starts[at] < ends[at] - from || ends[at] === since;
  return [isEarly ? starts[at] : ends[at], since];
}

export function compare(all, query) {
  const [since, until] = [seconds(query.since), seconds(query.until)];
  const before = since !== null && until !== null ? periodBefore(since, until, all) : null;
  const within = (row, from, to) =>
    row.filter(
      (_, at) => all.starts[at] >= (from ?? -Infinity) && all.starts[at] < (to ?? Infinity),
    );
  const isWhole = since === null && until === null;

  const chosen = JSON.parse(query.feeds).map(({ term, sense = null }) => {
    const feed = all.feeds.find((each) => each.term === term && each.sense === sense);
    if (!feed) throw new Error("This report has no such feed.");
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
  return { since, until, before, step: all.step, starts, ends, feeds };
}
