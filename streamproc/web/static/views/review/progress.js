// How far the first answers about a described meaning have come, and what to do next.
import { MeaningDialog } from "../../corrections/dialogs.js";
import { link, questionsOf } from "../../data/address.js";
import { openDialog } from "../../parts/dialog.js";
import { Panel } from "../../parts/parts.js";
import { html } from "../../vendor/libraries.min.js";

const FIRST_ANSWERS = 10;

export function Progress({ summary, looks, answers, wanted, place }) {
  if (!summary.senses.some(({ description }) => description)) {
    return html`<${Panel} title="A feed of one meaning">
      <small>Describe the one meaning that you want, and the questions become yes or no.</small>
      <button onClick=${() => openDialog(MeaningDialog, { summary, looks })}>
        Describe a meaning
      </button>
    <//>`;
  }
  const given = [...answers.values()].filter(({ by }) => by === "user").length;
  const done = given >= FIRST_ANSWERS;
  const next = place.next?.split("\n");
  const feed = link({ term: summary.term, view: "posts", sense: wanted });
  return html`
    <${Panel} title="Your feed" name="steps">
      ${
        done
          ? html`<p>The first ${FIRST_ANSWERS} answers are in. More of them refine the feed.</p>`
          : html`
              <p>${`Answer ${FIRST_ANSWERS} questions, so that it keeps what you mean.`}</p>
              <progress max=${FIRST_ANSWERS} value=${given} aria-label="Answers so far" />
            `
      }
      <div class="tools">
        ${next && html`<a class="button ${done ? "primary" : ""}" href=${questionsOf(next)}>Next: <bdi>${next[0]}</bdi></a>`}
        <a class="button ${done && !next ? "primary" : ""}" href=${feed}>See its posts</a>
        ${done && html`<a class="button" href=${link({ term: summary.term, view: "audit" })}>Measure it</a>`}
      </div>
    <//>
  `;
}
