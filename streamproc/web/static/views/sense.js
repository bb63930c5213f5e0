// A card for one sense: its keywords, pins, examples and topics, and what can be done to it.
import { correct } from "../corrections/correct.js";
import {
  MergeDialog,
  MoveDialog,
  NameDialog,
  PinDialog,
  RouteDialog,
  saidOf,
} from "../corrections/dialogs.js";
import { report } from "../data/report.js";
import { openDialog } from "../parts/dialog.js";
import { counted, percent, sum, topicTitle } from "../parts/format.js";
import { complain } from "../parts/notice.js";
import { Removable, SenseName } from "../parts/parts.js";
import { Quote } from "../parts/post.js";
import { html } from "../vendor/libraries.min.js";

const [KEYWORDS, TOPIC_KEYWORDS] = [10, 5];

/** `posts` is the address of the sense's posts. */
export function SenseCard({ sense, summary, looks, posts }) {
  const look = looks.get(sense.id);
  const count = summary.labels[sense.id] ?? 0;
  const said = saidOf(summary, sense);
  const facts = [
    sense.id,
    sense.entity !== sense.name && sense.entity,
    said.route && `routed to ${said.route.to}`,
  ];
  const opener = (kind, own) => () => openDialog(kind, { summary, looks, sense, ...own });
  const apply = (edit) => correct(summary.term, [{ sense: sense.id, ...edit }]).catch(complain);
  const phrases = (title, action, own) => html`
    <${Removable}
      title=${title}
      texts=${own?.map(({ text }) => text)}
      onRemove=${(phrase) => apply({ action, phrase, remove: true })}
    />
  `;
  return html`
    <article class="panel sense" aria-label=${sense.id} style=${{ "--sense": look.colour }}>
      <header>
        <h3><${SenseName} look=${look} /></h3>
        <b>${percent(count, sum(Object.values(summary.labels)))}</b>
      </header>
      <small dir="auto">
        <a href=${posts}>${counted(count, "post")}</a>
        ${facts.filter(Boolean).map((fact) => ` · ${fact}`)}
      </small>
      ${sense.description && sense.description !== sense.name && html`<p dir="auto">${sense.description}</p>`}
      <ul class="words" aria-label="Keywords">
        ${sense.keywords.slice(0, KEYWORDS).map((keyword) => html`<li dir="auto">${keyword}</li>`)}
      </ul>
      ${phrases("Pinned", "pin", said.pins)} ${phrases("Excluded", "exclude", said.excludes)}
      <${Removable}
        title="Spelt"
        texts=${said.aliases}
        onRemove=${(alias) => apply({ action: "alias", alias, remove: true })}
      />
      <${Examples} posts=${sense.examples} />
      ${
        sense.topics.length > 0 &&
        html`<details
          onToggle=${({ target }) => target.parentElement.scrollIntoView({ block: "nearest" })}
        >
          <summary>${counted(sense.topics.length, "topic")}</summary>
          <div class="topics">
            ${sense.topics.map((topic) => html`<${Topic} key=${topic.id} topic=${topic} sense=${sense} onMove=${opener(MoveDialog, { topic })} />`)}
          </div>
        </details>`
      }
      ${
        !report &&
        html`<footer class="tools">
          <button onClick=${opener(NameDialog)}>${sense.named ? "Rename" : "Name"}</button>
          ${summary.senses.length > 1 && html`<button onClick=${opener(MergeDialog)}>Merge</button>`}
          <button onClick=${() => openDialog(PinDialog, { summary, looks, first: sense.id })}>
            Pin
          </button>
          <button onClick=${opener(RouteDialog)}>Route</button>
          ${!sense.topics.length && html`<button onClick=${() => apply({ action: "delete" })}>Delete</button>`}
        </footer>`
      }
    </article>
  `;
}

const Examples = ({ posts }) => html`
  <ul class="examples" aria-label="Examples">
    ${posts.map((post) => html`<${Quote} post=${post} />`)}
  </ul>
`;

const Topic = ({ topic, sense, onMove }) => html`
  <section class="topic" aria-label=${topic.id}>
    <header>
      <strong dir="auto" title=${topic.id}>${topicTitle(topic, TOPIC_KEYWORDS)}</strong>
      <small title="Share of this sense"
        >${percent(topic.share, sum(sense.topics.map(({ share }) => share)))}</small
      >
      ${!report && html`<button aria-label="Move ${topic.id}" onClick=${onMove}>Move</button>`}
    </header>
    <${Examples} posts=${topic.examples} />
  </section>
`;
