// A page of found posts that keeps up with the archive, but does not move under the reader.
import { post, useData } from "../data/api.js";
import { report } from "../data/report.js";
import { useMemo } from "../vendor/libraries.min.js";

const onlyNewAnswers = (sent) =>
  sent?.edits?.every(({ action, sense }) => action === "answer" && sense);

/** Today's labels of some posts, and which ids they are for. */
const askHeld = async (call, query, manner) => ({
  ids: `${query.ids}`,
  ...(report || !query.ids.length ? {} : await post(call, query, { ...manner, quiet: true })),
});

/**
 * A page that is not full, or was found while the archive was being relabelled, is looked for again
 * until one of its posts is answered. Any other keeps its posts in their places: they get their new
 * labels, and those that have been deleted go.
 */
export function useFound(query, revision) {
  const reader = useMemo(() => ({ hasAnswered: false }), [JSON.stringify(query)]);
  const found = useData("search", query, {
    seconds: 1,
    revision,
    ignores: (sent) => (reader.hasAnswered = Boolean(onlyNewAnswers(sent))),
    paused: (page) => reader.hasAnswered || !page || (page.next && !page.archive?.waiting),
  });
  const ids = found.data?.labels.map(({ id }) => id) ?? [];
  const { term, search } = query;
  const { data: held } = useData(
    "held",
    { term, search, ids },
    { seconds: 2, revision, send: askHeld },
  );
  if (!held?.labels || held.ids !== `${ids}`) return found;
  const present = new Map(held.labels.map((label) => [label.id, label]));
  return { ...found, data: { ...found.data, labels: ids.flatMap((id) => present.get(id) ?? []) } };
}
