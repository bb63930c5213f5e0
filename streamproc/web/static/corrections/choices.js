// The answers that a post can be given, each with a key of its own.
import { openDialog } from "../parts/dialog.js";
import { OTHER } from "../parts/palette.js";
import { SenseName } from "../parts/parts.js";
import { html } from "../vendor/libraries.min.js";
import { NewSenseDialog } from "./dialogs.js";

const KEYS = "1234567890abdefghilm"; // the other letters have other uses

/** Senses keep their order, and so their keys, however their shares change. */
export function senseChoices(summary, looks, post, onAnswer, onAnswered) {
  const number = ({ id }) => Number(id.split("-").at(-1));
  const choice = (id, key) => ({ id, key, look: looks.get(id), choose: () => onAnswer(id) });
  return [
    ...summary.senses
      .toSorted((one, other) => number(one) - number(other))
      .map(({ id }, at) => choice(id, KEYS[at])),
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
