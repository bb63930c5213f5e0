// Asks what the term means in the posts that would teach the model most. One key answers.
import { answer } from "../../corrections/answers.js";
import { Choices, keysOf, senseChoices } from "../../corrections/choices.js";
import { go } from "../../data/address.js";
import { OTHER } from "../../parts/palette.js";
import { Choice, Empty, Pending, useKeys } from "../../parts/parts.js";
import { Byline, PostText } from "../../parts/post.js";
import { html, useEffect, useRef } from "../../vendor/libraries.min.js";
import { Answers, useListed } from "./answers.js";
import { Progress } from "./progress.js";
import { useQuestions } from "./questions.js";

export function Review({ summary, looks, answers, place }) {
  const { term } = summary;
  const { question, state, skip, bringBack, again } = useQuestions(summary, answers);
  const wanted = place.ask === "senses" ? null : looks.get(state.data?.wanted);
  const { listed, more } = useListed(term, answers);
  const panel = useRef();
  useEffect(() => panel.current.focus({ preventScroll: true }), [place.ask]);

  function takeBack({ post }) {
    answer(term, post, null, true);
    bringBack(post);
    panel.current.focus({ preventScroll: true });
  }
  const give = (sense) => answer(term, question, sense, true);
  const last = listed.find(({ by }) => by === "user");
  const choices = !question
    ? []
    : wanted
      ? [
          { key: "y", title: "Yes", choose: () => give(wanted.id) },
          { key: "n", title: "No", choose: () => give(OTHER.id) },
        ]
      : senseChoices(summary, looks, question, give);
  const others = [
    ...(question ? [{ key: "s", title: "Skip", choose: skip }] : []),
    ...(last ? [{ key: "u", title: "Take back the last", choose: () => takeBack(last) }] : []),
  ];
  useKeys(keysOf([...choices, ...others]));

  const mode =
    state.data?.wanted &&
    html`<${Choice}
      title="Kind of question"
      options=${{ wanted: "Yes or no", senses: "Which sense" }}
      value=${place.ask ?? "wanted"}
      onChoose=${(ask) => go({ ask })}
    />`;
  const title = wanted
    ? `Does “${term}” mean ${wanted.name} here?`
    : `What does “${term}” mean here?`;
  const description = summary.senses.find(({ id }) => id === wanted?.id)?.description;
  return html`
    <div class="split ragged">
      <section class="panel review" aria-label="Question" tabindex="-1" ref=${panel}>
        <header>
          <h2 dir="auto">${title}</h2>
          ${mode}
        </header>
        ${description && description !== wanted.name && html`<small dir="auto">${description}</small>`}
        <div class="question" aria-live="polite">
          ${
            question
              ? html`<article class="post">
                  <${PostText} post=${question} marks=${question.marks} />
                  <footer><${Byline} post=${question} /></footer>
                </article>`
              : state.data && !state.stale
                ? html`<${Empty}
                    title=${summary.posts ? "No questions are left for now" : "Questions come with the first posts"}
                  >
                    ${summary.posts > 0 && html`<button onClick=${again}>Look again</button>`}
                  <//>`
                : html`<${Pending} error=${state.error} />`
          }
        </div>
        <${Choices} choices=${choices} name=${wanted ? "yes-no" : "grid"} />
        <${Choices} choices=${others} name="lesser" />
      </section>
      <div class="stack">
        <${Progress}
          summary=${summary}
          looks=${looks}
          answers=${answers}
          wanted=${state.data?.wanted}
          place=${place}
        />
        <${Answers}
          listed=${listed}
          more=${more}
          total=${answers.size}
          looks=${looks}
          onTakeBack=${takeBack}
        />
      </div>
    </div>
  `;
}
