// Adding terms, each with what it means, and removing one.
import { link, questionsOf } from "../data/address.js";
import { change } from "../data/api.js";
import { Check, Dialog, Field } from "../parts/dialog.js";
import { announce } from "../parts/notice.js";
import { html, useRef, useState } from "../vendor/libraries.min.js";
import { PastChoice, pastOf } from "./past.js";

const SEPARATOR = /[,;，、،]/;
const LONGEST_NAME = 100;

/**
 * A row for each term. A term keeps its row, and with it what was typed there, wherever it moves.
 * One that is being respelt takes the row that its old spelling has left.
 */
function rowsFor(terms, rows) {
  const left = rows.filter(({ term }) => !terms.includes(term));
  const rowOf = (term) => rows.find((row) => row.term === term) ?? left.shift();
  let unused = Math.max(-1, ...rows.map(({ key }) => key)) + 1;
  return terms.map((term) => ({ term, key: rowOf(term)?.key ?? unused++ }));
}

export function AddTermsDialog({ stream }) {
  const [typed, setTyped] = useState("");
  const [whole, setWhole] = useState(false);
  const parts = (whole ? [typed] : typed.split(SEPARATOR)).map((part) => part.trim());
  const terms = [...new Set(parts.filter(Boolean))];
  const rows = useRef([]);
  rows.current = rowsFor(terms.length ? terms : [""], rows.current);

  async function add(form) {
    if (!terms.length) throw new Error("Type a term.");
    const meanings = rows.current.flatMap(({ term, key }) => {
      const description = form[`meaning-${key}`].trim();
      const name = form[`name-${key}`].trim() || description.slice(0, LONGEST_NAME);
      if (name && !description) throw new Error(`Say what “${term}” means, or give no name.`);
      return description ? [[term, { [name]: description }]] : [];
    });
    await change("terms", {
      add: terms,
      meanings: Object.fromEntries(meanings),
      ...pastOf(form),
    });
    announce(`Tracking ${new Intl.ListFormat("en").format(terms)}.`);
    location.hash = meanings.length
      ? questionsOf(meanings.map(([term]) => term))
      : link(terms.length > 1 ? { search: terms.join(", ") } : { term: terms[0] });
  }

  return html`
    <${Dialog}
      title="Add a term"
      action=${terms.length > 1 ? `Add ${terms.length} terms` : "Add"}
      onSubmit=${add}
    >
      <${Field}
        title="Term"
        placeholder="subway, or several with commas"
        onInput=${(event) => setTyped(event.target.value)}
      />
      ${
        SEPARATOR.test(typed) &&
        html`<${Check}
          title="It is one term"
          checked=${whole}
          onChange=${() => setWhole(!whole)}
        />`
      }
      ${rows.current.map(
        ({ term, key }) => html`
          <div class="meaning" key=${key}>
            <${Field}
              title=${term ? `What do you mean by “${term}”?` : "What do you mean by it?"}
              name="meaning-${key}"
              placeholder=${term ? "" : "the sandwich chain"}
              optional
            />
            <${Field}
              title="Short name"
              name="name-${key}"
              maxlength=${LONGEST_NAME}
              placeholder=${term ? "" : "restaurant"}
              optional
            />
          </div>
        `,
      )}
      <${PastChoice} stream=${stream} />
    <//>
  `;
}

export function RemoveTermDialog({ term }) {
  async function remove() {
    await change("terms", { remove: [term] });
    const undo = () =>
      change("terms", { add: [term], past: true }).then(() => announce(`Tracking ${term}.`));
    announce(`No longer tracking ${term}.`, { undo });
    location.hash = "";
  }
  return html`
    <${Dialog} title="Stop tracking “${term}”?" action="Remove" onSubmit=${remove}>
      <p>
        Its sampled posts are dropped. Its counts, corrections and answers stay, in case you add it
        again.
      </p>
    <//>
  `;
}
