// Numbers and times as people read them.
const WHOLE = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat(undefined, { notation: "compact" });
export const DAY = 86400;
const UNITS = [
  [DAY, "d"],
  [3600, "h"],
  [60, "min"],
  [1, "s"],
];

export const whole = WHOLE.format;
export const short = SHORT.format;
export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function percent(part, total = 1) {
  const share = total ? (100 * part) / total : 0;
  if (share > 99 && share < 100) return ">99%";
  return share > 0 && share < 1 ? "<1%" : `${Math.round(share)}%`;
}

export function age(seconds) {
  const [length, unit] = UNITS.find(([each]) => seconds >= each) ?? UNITS.at(-1);
  return `${Math.floor(Math.max(seconds, 0) / length)} ${unit}`;
}

export function moment(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** The ISO form of a Unix time, as the API takes it. */
export const isoTime = (seconds) => new Date(seconds * 1000).toISOString().replace(".000", "");

/** A stretch of time. Days are counted in UTC, so whole days are given so and the rest locally. */
export function stretch(since, until) {
  const ends = [since, until].map((time) => (time ? new Date(time).getTime() : null));
  if (ends.some(Number.isNaN)) return "Unknown dates";
  const inDays = ends.every((time) => time % (1000 * DAY) === 0);
  const style = inDays ? { timeZone: "UTC" } : { timeStyle: "short", hourCycle: "h23" };
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", ...style });
  const last = inDays ? ends[1] - 1 : ends[1];
  if (!until) return `Since ${format.format(ends[0])}`;
  return since ? format.formatRange(ends[0], last) : `Until ${format.format(last)}`;
}

/** A topic goes by its first keywords, and a small one may have none. */
export const topicTitle = ({ keywords }, most) =>
  keywords.slice(0, most).join(", ") || "Posts with no keyword in common";
