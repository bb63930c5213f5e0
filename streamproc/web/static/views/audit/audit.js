// Measures one sense's feed: its latest audit, and the questions of a new one.
import { go, periodOf } from "../../data/address.js";
import { post, useData } from "../../data/api.js";
import { Choice, Empty, Panel, Pending, Problem } from "../../parts/parts.js";
import { html, useState } from "../../vendor/libraries.min.js";
import { Judging } from "./judging.js";
import { Examples, Result, Watched } from "./result.js";

const QUESTIONS = { 50: "50 posts", 100: "100 posts", 200: "200 posts", 400: "400 posts" };

// By term, the draw and its `answers`, and at last its `audit`. They outlast a change of view.
const draws = new Map();
addEventListener("beforeunload", (event) => {
  if ([...draws.values()].some((each) => each?.answers.length && !each.audit)) {
    event.preventDefault();
  }
});

export function Audit({ summary, looks, place }) {
  const { term } = summary;
  const [, redraw] = useState();
  const draw = draws.get(term);
  const setDraw = (next) => (draws.set(term, next), redraw(next));
  if (draw && !draw.audit) return html`<${Judging} term=${term} draw=${draw} setDraw=${setDraw} />`;
  const senses = summary.senses.filter(({ id }) => looks.has(id));
  const sense =
    senses.find(({ id }) => id === place.sense) ??
    senses.find(({ id }) => id === draw?.sense) ??
    senses.find(({ description }) => description) ??
    senses[0];
  return sense
    ? html`<${Latest} ...${{ term, sense, senses, place, draw, setDraw }} />`
    : html`<${Empty} title="There is no sense to audit yet" />`;
}

function Latest({ term, sense, senses, place, draw, setDraw }) {
  const { data, error, stale } = useData("quality", { term, sense: sense.id }, { seconds: 10 });
  const audit = !stale && data?.quality;
  const choice = html`<${Choice}
    title="Sense to audit"
    options=${Object.fromEntries(senses.map(({ id, name }) => [id, name]))}
    value=${sense.id}
    onChoose=${(id) => go({ sense: id })}
  />`;
  const isFresh = audit && draw?.sense === sense.id && draw.audit.time === audit.time;
  return html`
    <div class="split ragged">
      <div class="stack">
        <${Panel} title="Latest audit" tools=${choice}>
          ${
            audit
              ? html`<${Result} audit=${audit} />`
              : data && !stale
                ? html`<${Empty} title="This feed has not been measured" />`
                : html`<${Pending} error=${error} />`
          }
        <//>
        ${isFresh && html`<${Examples} term=${term} draw=${draw} outdated=${audit.outdated} />`}
      </div>
      <div class="stack">
        <${Start} term=${term} sense=${sense} place=${place} setDraw=${setDraw} />
        <${Watched} term=${term} sense=${sense} />
      </div>
    </div>
  `;
}

function Start({ term, sense, place, setDraw }) {
  const [questions, setQuestions] = useState(100);
  const [state, setState] = useState({});
  const { undated, ...period } = periodOf(place);
  async function start() {
    setState({ busy: true });
    const asked = { term, sense: sense.id, questions, ...period, undated: Boolean(undated) };
    await post("draw", asked).then(
      (draw) => setDraw({ ...draw, answers: [] }),
      (error) => setState({ error }),
    );
  }
  return html`
    <${Panel} title="A new audit">
      <small>
        You judge random posts of the chosen period, from inside the feed and outside it, without
        seeing their labels. Four times the posts halve the margin.
      </small>
      <div class="tools">
        <${Choice}
          title="Posts to judge"
          options=${QUESTIONS}
          value=${questions}
          onChoose=${(count) => setQuestions(Number(count))}
        />
        <button class="primary" disabled=${state.busy} onClick=${start}>Start</button>
      </div>
      <${Problem} error=${state.error} />
    <//>
  `;
}
