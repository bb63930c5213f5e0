// Makes and undoes corrections, as the commands do, and says what each did.
import { change } from "../data/api.js";
import { counted, sum, whole } from "../parts/format.js";
import { announce } from "../parts/notice.js";

/** The shifts of posts from one sense to another, leaving out a mere change of name. */
export const movesOf = (effect) => effect.shifts.filter(({ renamed }) => !renamed);

export function extent(effect, verb) {
  const moved = sum(movesOf(effect).map((shift) => shift.posts));
  const sample = counted(effect.sample_size, "sampled post");
  return `${moved ? whole(moved) : "None"} of ${sample} ${verb} sense.`;
}

export async function correct(term, edits) {
  const effect = await change("correct", { term, edits });
  if (!effect.number) return announce("That changed nothing.");
  const said = `${effect.summary}. ${movesOf(effect).length ? extent(effect, "changed") : ""}`;
  announce(said, { undo: () => undo(term, effect.number) });
}

export async function undo(term, number) {
  const effect = await change("undo", { term, number });
  announce(movesOf(effect).length ? `Undone. ${extent(effect, "changed")}` : "Undone.");
}
