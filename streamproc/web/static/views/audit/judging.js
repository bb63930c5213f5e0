// Asks yes or no of each drawn post. Nothing here knows a post's label.
import { Choices, keysOf } from "../../corrections/choices.js";
import { change } from "../../data/api.js";
import { Empty, Problem, useKeys } from "../../parts/parts.js";
import { Byline, PostText } from "../../parts/post.js";
import { html, useEffect, useRef, useState } from "../../vendor/libraries.min.js";

/** `draw.answers` has true, false or null for each post so far. */
export function Judging({ term, draw, setDraw }) {
  const { posts, answers } = draw;
  const [state, setState] = useState({});
  const panel = useRef();
  useEffect(() => panel.current.focus({ preventScroll: true }), []);
  const question = posts[answers.length];
  const given = answers.flatMap((said, at) => (said === null ? [] : [[posts[at].id, said]]));

  async function finish() {
    if (state.busy) return;
    setState({ busy: true });
    await change("audit", { term, key: draw.key, answers: Object.fromEntries(given) }).then(
      ({ audit }) => setDraw({ ...draw, audit }),
      (error) => setState({ error }),
    );
  }
  useEffect(() => void (!question && finish()), [question]);
  const give = (said) => () => setDraw({ ...draw, answers: [...answers, said] });
  const takeBack = () => setDraw({ ...draw, answers: answers.slice(0, -1) });
  const choices = [
    question && { key: "y", title: "Yes", choose: give(true) },
    question && { key: "n", title: "No", choose: give(false) },
  ].filter(Boolean);
  const others = [
    question && { key: "s", title: "Cannot tell", choose: give(null) },
    answers.length > 0 && { key: "u", title: "Take back the last", choose: takeBack },
    given.length > 0 && { key: "f", title: "Finish now", choose: finish },
    !given.length && { key: "c", title: "Cancel", choose: () => setDraw(undefined) },
  ].filter(Boolean);
  useKeys(keysOf([...choices, ...others]));

  return html`
    <div class="split ragged">
      <section class="panel review" aria-label="Question" tabindex="-1" ref=${panel}>
        <header>
          <h2 dir="auto">Does “${term}” mean <bdi>${draw.name}</bdi> here?</h2>
          <small>${Math.min(answers.length + 1, posts.length)} of ${posts.length}</small>
        </header>
        <small dir="auto">${draw.meaning}</small>
        <div class="question" aria-live="polite">
          ${
            question
              ? html`<article class="post">
                  <${PostText} post=${question} marks=${draw.marks[question.id]} />
                  <footer><${Byline} post=${question} /></footer>
                </article>`
              : html`<${Empty} title="That was the last post" />`
          }
        </div>
        <${Choices} choices=${choices} name="yes-no" />
        <${Choices} choices=${others} name="lesser" />
        <${Problem} error=${state.error} />
      </section>
    </div>
  `;
}
