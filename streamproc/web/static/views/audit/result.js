// An audit's figures, its examples, and the figures of a feed that a teacher watches.
import { answerEdit } from "../../corrections/answers.js";
import { correct } from "../../corrections/correct.js";
import { useData } from "../../data/api.js";
import { counted, moment, whole } from "../../parts/format.js";
import { complain } from "../../parts/notice.js";
import { OTHER } from "../../parts/palette.js";
import { Figures, Panel } from "../../parts/parts.js";
import { Byline, PostText } from "../../parts/post.js";
import { html } from "../../vendor/libraries.min.js";

const EXAMPLES = 5;

/** An interval is rounded outwards, as in the summary. */
const rate = (title, { value, low, high }) => [
  title,
  `${Math.round(100 * value)}%`,
  `${Math.floor(100 * low + 1e-6)}% to ${Math.ceil(100 * high - 1e-6)}%`,
];

export function Result({ audit }) {
  const { count } = audit;
  const figures = [
    audit.feed > 0 && rate("Precision", audit.precision),
    count.value > 0 && rate("Recall", audit.recall),
    ["True posts", whole(count.value), `${whole(count.low)} to ${whole(count.high)}`],
  ];
  return html`
    ${audit.outdated && html`<p class="problem">Outdated: the term has been corrected since.</p>`}
    <${Figures} figures=${figures} />
    <p dir="auto">${audit.summary}</p>
    <small>Audited on ${moment(audit.time)}</small>
  `;
}

export function Examples({ term, draw: { audit, posts, answers }, outdated }) {
  function list(title, judged) {
    const shown = posts.filter(({ id }) => judged.some((each) => each.id === id));
    const note = html`<small>${counted(shown.length, "judged post")}</small>`;
    return (
      shown.length > 0 &&
      html`<${Panel} title=${title} tools=${note}>
        ${shown.slice(0, EXAMPLES).map(
          (post) => html`
            <article class="post" key=${post.id}>
              <${PostText} post=${post} />
              <footer><${Byline} post=${post} /></footer>
            </article>
          `,
        )}
      <//>`
    );
  }
  const edits = answers.flatMap((said, at) =>
    said === null ? [] : [answerEdit(posts[at], said ? audit.sense : OTHER.id)],
  );
  return html`
    ${list("Missed", audit.missed)} ${list("Got in wrongly", audit.wrong)}
    ${
      !outdated &&
      html`<${Panel} title="Teach with these answers">
        <small>The feed may get better, but it takes a new audit to say how good it is then.</small>
        <div class="tools">
          <button onClick=${() => correct(term, edits).catch(complain)}>Teach</button>
        </div>
      <//>`
    }
  `;
}

export function Watched({ term, sense }) {
  const { data } = useData("watched", { term }, { seconds: 60 });
  const feed = data?.feeds.find((each) => each.sense === sense.id);
  if (!feed) return null;
  const figures = feed.precision && [rate("Precision", feed.precision), rate("Recall", feed.recall)];
  return html`
    <${Panel} title="Watched by the teacher">
      ${feed.worse && html`<p class="problem">This feed has clearly got worse.</p>`}
      ${figures && html`<${Figures} figures=${figures} />`}
      <small>
        ${
          figures
            ? `Agreement with ${feed.judge} on ${counted(feed.judged, "post")} since ${moment(feed.since)}, with 95% intervals.`
            : `Too few posts are judged yet: ${feed.judged}. A few more are each day.`
        }
      </small>
    <//>
  `;
}
