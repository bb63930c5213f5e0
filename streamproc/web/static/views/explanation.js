// Why today's model gives a post its label: the rule, or the words that weigh most.
import { postOf } from "../corrections/answers.js";
import { post as send } from "../data/api.js";
import { Pending, SenseName } from "../parts/parts.js";
import { chance, lookOf } from "../parts/post.js";
import { html, useEffect, useState } from "../vendor/libraries.min.js";

const [WEIGHTS, LEAST_WEIGHT] = [6, 0.05];
const CAUSES = {
  mute: "Its author is muted.",
  answer: "You have answered this post.",
  teacher: "The teacher has answered this post.",
  pin: "A pinned phrase decides it.",
  "no model": "The term has no model yet.",
  "no clue": "None of its words tells the senses apart.",
  "too unsure": "No sense is likely enough.",
};

/** A feature with a prefix is about a word's place beside the term, or about more than words. */
function inWords(feature, term) {
  const [, kind, word] = feature.match(/^(left2?|right2?|author|form):(.*)/) ?? [];
  const told = {
    left: `${word} ${term}`,
    left2: `${word} … ${term}`,
    right: `${term} ${word}`,
    right2: `${term} … ${word}`,
    author: `by @${word}`,
    form: `the term's form: ${word}`,
  };
  return told[kind] ?? feature;
}

export function Explanation({ summary: { term, model }, looks, post }) {
  const [{ why, error }, setOutcome] = useState({});
  useEffect(() => {
    send("explain", { term, post: postOf(post) }).then(
      (why) => setOutcome({ why }),
      (error) => setOutcome({ error }),
    );
  }, [model]);
  if (!why) return html`<div class="explanation"><${Pending} error=${error} /></div>`;

  const side = (candidate, sign) => {
    const weights = why.weights
      .filter(({ weight }) => sign * weight >= LEAST_WEIGHT)
      .slice(0, WEIGHTS);
    const look = lookOf(candidate, looks);
    return html`
      <div style=${{ "--sense": look.colour }}>
        <p><${SenseName} look=${look} /> <b>${chance(candidate.likelihood)}</b></p>
        ${candidate.keywords.length > 0 && html`<small dir="auto">Topic: ${candidate.keywords.slice(0, 5).join(", ")}</small>`}
        <ul class="words" aria-label="What speaks for it">
          ${weights.map(({ feature, weight }) => html`<li><bdi>${inWords(feature, term)}</bdi> <small>+${Math.abs(weight).toFixed(1)}</small></li>`)}
        </ul>
      </div>
    `;
  };
  const phrases = why.phrases.map((phrase) => `“${phrase}”`).join(", ");
  return html`
    <section class="explanation" aria-label="Why">
      ${(CAUSES[why.cause] || phrases) && html`<p dir="auto">${CAUSES[why.cause]} ${phrases && ` Phrases that count: ${phrases}.`}</p>`}
      ${why.winner && side(why.winner, 1)} ${why.runner_up && side(why.runner_up, -1)}
    </section>
  `;
}
