// The answers that a post can be given, each with a key of its own.
import { openDialog } from "../parts/dialog.js";
import { OTHER } from "../parts/palette.js";
import { SenseName } from "../parts/parts.js";
import { html } from "../vendor/libraries.min.js";
import { NewSenseDialog } from "./dialogs.js";

const KEYS = "1234567890abdefghilm"; // the other letters have other uses

const keysByTerm = new Map();

/** A sense keeps its key while the page is open, since a refit can come between two answers. */
function keysFor({ term, senses }) {
  const keys = keysByTerm.get(term) ?? new Map();
  keysByTerm.set(term, keys);
  const ids = senses.map(({ id }) => id).sort(new Intl.Collator("en", { numeric: true }).compare);
  for (const id of ids.filter((each) => !keys.has(each))) {
    const used = new Set(keys.values());
    const gone = [...keys.keys()].find((each) => !ids.includes(each) && keys.get(each));
    const unused = [...KEYS].find((key) => !used.has(key));
    keys.set(id, unused ?? keys.get(gone));
    if (!unused) keys.delete(gone);
  }
  return [...keys].filter(([id]) => ids.includes(id));
}

export function senseChoices(summary, looks, post, onAnswer, onAnswered) {
  const choice = (id, key) => ({ id, key, look: looks.get(id), choose: () => onAnswer(id) });
  return [
    ...keysFor(summary).map(([id, key]) => choice(id, key)),
    ...(summary.senses.some(({ description }) => description) ? [choice(OTHER.id, "o")] : []),
    {
      key: "+",
      title: "Another meaning…",
      choose: () => openDialog(NewSenseDialog, { summary, post, onAnswered }),
    },
  ];
}

/** The choices as actions by key. A key that is held down answers once. */
export const keysOf = (choices) =>
  Object.fromEntries(choices.map(({ key, choose }) => [key, (event) => event.repeat || choose()]));

export const Choices = ({ choices, name = "" }) => html`
  <div class="choices ${name}" role="group" aria-label="Answers">
    ${choices.map(
      ({ id, key, look, title, choose }) => html`
        <button key=${id ?? key} aria-keyshortcuts=${key} onClick=${choose}>
          ${key && html`<kbd aria-hidden="true">${key}</kbd>`}
          ${look ? html`<${SenseName} look=${look} />` : title}
        </button>
      `,
    )}
  </div>
`;
