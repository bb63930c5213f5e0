// Asks what the term means in the posts that would teach the model most. One key answers.
import { answer } from "../corrections/answers.js";
import { Choices, keysOf, senseChoices } from "../corrections/choices.js";
import { MeaningDialog } from "../corrections/dialogs.js";
import { go } from "../data/address.js";
import { useData } from "../data/api.js";
import { openDialog } from "../parts/dialog.js";
import { percent, whole } from "../parts/format.js";
import { OTHER } from "../parts/palette.js";
import { Choice, Empty, Panel, Pending, SenseName, useKeys } from "../parts/parts.js";
import { Byline, lookOf, PostText } from "../parts/post.js";
import { html, useEffect, useRef, useState } from "../vendor/libraries.min.js";
import { Answered } from "./list.js";

const [QUESTIONS, FEWEST_LEFT, MOST_QUESTIONS] = [10, 4, 100];
const LISTED = 20;

const onlyAnswers = (sent) => sent?.edits?.every(({ action }) => action === "answer");

export function Review({ summary, looks, answers, place }) {
  const { term } = summary;
  const { question, state, skip, bringBack, again } = useQuestions(term, answers);
  const wanted = place.ask === "senses" ? null : looks.get(state.data?.wanted);
  const [limit, setLimit] = useState(LISTED);
  const listed = useListed(term, answers, limit);
  const panel = useRef();
  useEffect(() => panel.current.focus({ preventScroll: true }), []);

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
                  <${PostText} text=${question.text} marks=${question.marks} />
                  <footer><${Byline} post=${question} /></footer>
                </article>`
              : state.data && !state.stale
                ? html`<${Empty} title="No questions are left for now">
                    <button onClick=${again}>Look again</button>
                  <//>`
                : html`<${Pending} error=${state.error} />`
          }
        </div>
        <${Choices} choices=${choices} name=${wanted ? "yes-no" : "grid"} />
        <${Choices} choices=${others} name="lesser" />
      </section>
      <div class="stack">
        <${Quality} summary=${summary} looks=${looks} />
        <${Panel}
          title="Answers"
          name="answers"
          tools=${html`<small>${whole(answers.size)}</small>`}
        >
          ${listed.map((each) => html`<${Answer} key=${each.post.id} ...${each} looks=${looks} onTakeBack=${() => takeBack(each)} />`)}
          ${!answers.size && html`<small>Your answers are listed here, and can be taken back.</small>`}
          ${answers.size > limit && html`<button onClick=${() => setLimit(limit * 5)}>Show more</button>`}
        <//>
      </div>
    </div>
  `;
}

/** The next question. More are fetched before they run out, and the one on show never changes. */
function useQuestions(term, answers) {
  const [skipped, setSkipped] = useState([]);
  const [round, setRound] = useState({ number: 0, count: QUESTIONS });
  const [returned, setReturned] = useState([]);
  const shown = useRef();
  const query = { term, count: round.count };
  const state = useData("questions", query, { version: round.number, ignores: onlyAnswers });
  const isOpen = ({ id }) => !answers.has(id) && !skipped.includes(id);
  const { posts = [], marks } = state.data ?? {};
  const fetched = posts.map((post) => ({ ...post, marks: marks[post.id] }));
  const left = fetched.filter(isOpen);
  shown.current = [...returned, shown.current, ...left].find((post) => post && isOpen(post));

  function again() {
    const unsaved = [...answers.values()].filter(({ unsaved }) => unsaved).length;
    const count = Math.min(QUESTIONS + skipped.length + unsaved, MOST_QUESTIONS);
    setRound({ number: round.number + 1, count });
  }
  const runningOut = left.length <= FEWEST_LEFT && left.length < fetched.length;
  useEffect(() => void (runningOut && !state.stale && again()), [runningOut, left.length]);
  return {
    question: shown.current,
    state,
    again,
    skip: () => setSkipped([...skipped, shown.current.id]),
    bringBack: (post) => setReturned([post, ...returned]),
  };
}

/** The latest answers with their posts, the newest first. */
function useListed(term, answers, limit) {
  const { data } = useData("answers", { term, limit });
  const known = useRef(new Map());
  const stored = (data?.answers ?? []).map(({ post }) => post).toReversed();
  const posts = new Map(stored.map((post) => [post.id, post]));
  // An answer given here stays listed until the server's list has it.
  for (const [id, { post }] of answers) if (post) known.current.set(id, post);
  for (const [id, post] of known.current) {
    posts.delete(id);
    if (answers.has(id)) posts.set(id, post);
    else known.current.delete(id);
  }
  return [...posts.values()]
    .filter(({ id }) => answers.has(id))
    .map((post) => ({ ...answers.get(post.id), post }))
    .toReversed()
    .slice(0, limit);
}

function Answer({ post, looks, onTakeBack, ...given }) {
  const look = lookOf(given, looks);
  return html`
    <article class="post" style=${{ "--sense": look.colour }}>
      <${PostText} text=${post.text} />
      <footer>
        <${SenseName} look=${look} />
        ${(given.unsaved || given.by !== "user") && html`<${Answered} ...${given} />`}
        <span class="actions"><button class="quiet" onClick=${onTakeBack}>Take back</button></span>
      </footer>
    </article>
  `;
}

function Quality({ summary, looks }) {
  const { data, error } = useData("quality", { term: summary.term });
  const quality = data?.quality;
  if (!quality) {
    return html`<${Panel} title="A feed of one meaning">
      ${
        data
          ? html`<small
                >Describe the one meaning that you want. The questions are then yes or no, and this
                says how good its feed is likely to be.</small
              >
              <button onClick=${() => openDialog(MeaningDialog, { summary, looks })}>
                Describe a meaning
              </button>`
          : html`<${Pending} error=${error} />`
      }
    <//>`;
  }
  return html`
    <${Panel} title="How good the feed is likely to be" name="quality">
      <p><b>${percent(quality.precision)}</b> of its posts are right</p>
      <p><b>${percent(quality.recall)}</b> of the wanted posts are in it</p>
      <p class=${quality.enough ? "enough" : ""}>
        ${quality.enough ? "More answers will add little." : "More answers will still help."}
      </p>
      <small>This is the model's own estimate for <bdi>${quality.name}</bdi>.</small>
    <//>
  `;
}
