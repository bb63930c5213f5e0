// The answers given so far, each of which can be taken back.
import { useData } from "../../data/api.js";
import { whole } from "../../parts/format.js";
import { Panel, SenseName } from "../../parts/parts.js";
import { lookOf, PostText } from "../../parts/post.js";
import { html, useRef, useState } from "../../vendor/libraries.min.js";
import { Answered } from "../list.js";

const FIRST_LISTED = 20;

/** The latest answers with their posts, the newest first, and a way to list `more` if any are left. */
export function useListed(term, answers) {
  const [limit, setLimit] = useState(FIRST_LISTED);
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
  const listed = [...posts.values()]
    .filter(({ id }) => answers.has(id))
    .map((post) => ({ ...answers.get(post.id), post }))
    .toReversed()
    .slice(0, limit);
  return { listed, more: answers.size > limit && (() => setLimit(limit * 5)) };
}

export const Answers = ({ listed, more, total, looks, onTakeBack }) => html`
  <${Panel} title="Answers" name="answers" tools=${html`<small>${whole(total)}</small>`}>
    ${listed.map((each) => html`<${Answer} key=${each.post.id} ...${each} looks=${looks} onTakeBack=${() => onTakeBack(each)} />`)}
    ${!total && html`<small>Your answers are listed here, and can be taken back.</small>`}
    ${more && html`<button onClick=${more}>Show more</button>`}
  <//>
`;

function Answer({ post, looks, onTakeBack, ...given }) {
  const look = lookOf(given, looks);
  return html`
    <article class="post" style=${{ "--sense": look.colour }}>
      <${PostText} post=${post} />
      <footer>
        <${SenseName} look=${look} />
        ${(given.unsaved || given.by !== "user") && html`<${Answered} ...${given} />`}
        <span class="actions"><button class="quiet" onClick=${onTakeBack}>Take back</button></span>
      </footer>
    </article>
  `;
}
