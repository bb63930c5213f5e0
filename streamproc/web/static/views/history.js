// Every correction, each of which can be undone, beside what the learner has done by itself.
import { undo } from "../corrections/correct.js";
import { Preview } from "../corrections/preview.js";
import { link } from "../data/address.js";
import { post, useData } from "../data/api.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { counted, isoTime, moment, topicTitle, whole } from "../parts/format.js";
import { Empty, Panel, Pending } from "../parts/parts.js";
import { Quote } from "../parts/post.js";
import { html, useEffect, useState } from "../vendor/libraries.min.js";

const RISE_SECONDS = 15 * 60;

export function History({ summary, looks }) {
  const { data, error } = useData("history", { term: summary.term }, { seconds: 5 });
  const entry = (each) => html`
    <li key=${each.number} class=${each.undone ? "undone" : ""}>
      <div>
        <${Entry} entry=${each} />
        <small
          >${[`No. ${each.number}`, moment(each.time), ...(each.by === "teacher" ? ["by the teacher"] : [])].join(" · ")}</small
        >
      </div>
      ${
        each.undone
          ? html`<span class="badge">undone</span>`
          : html`<button
              aria-label="Undo: ${each.summary}"
              onClick=${() => openDialog(UndoDialog, { summary, looks, entry: each })}
            >
              Undo
            </button>`
      }
    </li>
  `;
  const events = summary.history.toReversed();
  const event = (each, at) => html`
    <li key=${each.id}>
      <div>
        <span dir="auto">${told(each, events.slice(at), looks)}</span
        ><small>${moment(each.time)}</small>
      </div>
      ${each.event === "rise" && html`<a class="button" href=${postsOfRise(each)}>Why?</a>`}
    </li>
  `;
  return html`
    <div class="split ragged">
      <${Panel} title="Corrections">
        ${
          !data
            ? html`<${Pending} error=${error} />`
            : data.corrections.length
              ? html`<ul class="entries">
                  ${data.corrections.toReversed().map(entry)}
                </ul>`
              : html`<${Empty} title="No corrections yet"
                  >Names, merges, moves, pins, routes and answers are listed here, and can be
                  undone.<//
                >`
        }
      <//>
      <${Panel} title="Changes to the senses">
        <ul class="entries">
          ${events.map(event)}
        </ul>
      <//>
    </div>
  `;
}

const Entry = ({ entry: { summary, posts = [] } }) => html`
  <span dir="auto">${summary}</span>
  <ul class="quoted">
    ${posts.map((post) => html`<${Quote} post=${post} />`)}
  </ul>
`;

function UndoDialog({ summary: { term }, looks, entry }) {
  const { number } = entry;
  const [{ effect, error }, setOutcome] = useState({});
  useEffect(() => {
    post("undo", { term, number, dry_run: true }).then(
      (effect) => setOutcome({ effect }),
      (error) => setOutcome({ error }),
    );
  }, []);
  return html`
    <${Dialog}
      title="Undo this correction?"
      action="Undo"
      check=${() => !error || error.passing}
      onSubmit=${() => undo(term, number)}
    >
      <div><${Entry} entry=${entry} /></div>
      ${effect ? html`<${Preview} effect=${effect} looks=${looks} />` : html`<${Pending} error=${error} />`}
    <//>
  `;
}

function postsOfRise({ term, sense, time }) {
  const until = Date.parse(time) / 1000 + 1;
  return link({
    term,
    view: "posts",
    sense,
    since: isoTime(until - RISE_SECONDS),
    until: isoTime(until),
  });
}

/** `earlier` are the events before it, newest first, which have the names of that time. */
function told({ event, name, keywords, parent, into, posts, usual, words }, earlier, looks) {
  function called(id) {
    const known = earlier.find(({ sense }) => sense === id) ?? looks.get(id);
    return known ? `“${known.name}”` : "another sense";
  }
  const what = {
    birth: "was found",
    split: `split from ${called(parent)}`,
    merge: `was merged into ${called(into)}`,
    retirement: "retired",
    rename: "got its name",
    topic: `gained the topic “${topicTitle({ keywords }, 3)}”`,
    rise: `rose suddenly, to ${counted(posts, "post")} where ${whole(usual)} are usual${words ? `: ${words.join(", ")}` : ""}`,
  }[event];
  return `“${name}” ${what ?? event}`;
}
