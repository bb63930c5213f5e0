// A list of posts, each of which can be corrected where it stands.
import { answer } from "../corrections/answers.js";
import { Choices, keysOf, senseChoices } from "../corrections/choices.js";
import { report } from "../data/report.js";
import { SenseName, useKeys } from "../parts/parts.js";
import { Byline, Confidence, lookOf, PostText } from "../parts/post.js";
import { html, useRef, useState } from "../vendor/libraries.min.js";
import { Explanation } from "./explanation.js";

export function PostList({ labels, ...shared }) {
  const list = useRef();
  function move(by) {
    const posts = [...list.current.children];
    const at = posts.findIndex((each) => each.contains(document.activeElement));
    posts[at < 0 ? 0 : at + by]?.focus();
  }
  useKeys({ j: () => move(1), k: () => move(-1) });
  return html`
    <div class="posts" ref=${list}>
      ${labels.map((label) => html`<${Post} key=${label.id} label=${label} ...${shared} />`)}
    </div>
  `;
}

function Post({ label, summary, looks, answers, linkToAuthor }) {
  const [opened, open] = useState(null);
  const element = useRef();
  const toggle = (part) => open(opened === part ? null : part);
  const given = answers.get(label.id);
  const look = lookOf(given ?? label, looks);
  const sent = label.sent && looks.get(label.sent);

  function close() {
    open(null);
    element.current?.focus({ preventScroll: true });
  }
  function choose(sense) {
    answer(summary.term, label, sense);
    close();
  }
  const choices = senseChoices(summary, looks, label, choose, close);
  const keys = {
    c: () => toggle("choices"),
    w: () => toggle("why"),
    Escape: close,
    ...(given && { u: () => choose(null) }),
    ...(opened === "choices" && keysOf(choices)),
  };
  function press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key](event);
  }

  const opener = (part, title) => html`
    <button class="quiet" aria-expanded=${opened === part} onClick=${() => toggle(part)}>
      ${title}
    </button>
  `;
  return html`
    <article
      class="post"
      tabindex="-1"
      ref=${element}
      style=${{ "--sense": look.colour }}
      onKeyDown=${report ? null : press}
    >
      <${PostText} post=${label} marks=${given ? [] : label.marks} />
      <footer>
        <${SenseName} look=${look} />
        ${given ? html`<${Answered} ...${given} />` : html`<${Confidence} label=${label} />`}
        ${label.sent && html`<span class="sent">sent as ${sent ? html`<${SenseName} look=${sent} />` : "a retired sense"}</span>`}
        <${Byline} post=${label} linkTo=${linkToAuthor} />
        ${
          !report &&
          html`<span class="actions">
            ${given && html`<button class="quiet" onClick=${() => choose(null)}>Take back</button>`}
            ${opener("why", "Why?")} ${opener("choices", "Correct")}
          </span>`
        }
      </footer>
      ${opened === "choices" && html`<${Choices} choices=${choices} />`}
      ${opened === "why" && html`<${Explanation} summary=${summary} looks=${looks} post=${label} />`}
    </article>
  `;
}

export const Answered = ({ by, unsaved }) => html`
  <span class="badge"
    >${unsaved ? "saving…" : by === "user" ? "your answer" : "the teacher's answer"}</span
  >
`;
