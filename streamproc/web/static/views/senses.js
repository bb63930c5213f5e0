// A term's senses: over time, as a graph of keywords, each on a card, and in the latest posts.
import { KeywordGraph } from "../charts/graph.js";
import { Legend, SenseChart, Undated } from "../charts/shares.js";
import { MeaningDialog, PinDialog } from "../corrections/dialogs.js";
import { link, periodOf } from "../data/address.js";
import { post, useData } from "../data/api.js";
import { report } from "../data/report.js";
import { openDialog } from "../parts/dialog.js";
import { Empty, Learning, Panel, Pending, Problem } from "../parts/parts.js";
import { LabelledPost } from "../parts/post.js";
import { html, useEffect, useRef, useState } from "../vendor/libraries.min.js";
import { PostList } from "./list.js";
import { PassedOver, Rules } from "./rules.js";
import { SenseCard } from "./sense.js";
import { canAskWhy, Why } from "./why.js";

const LATEST = 12;
const TYPING_PAUSE = 200;

export function Senses({ summary, looks, answers, place, stream, stale }) {
  const { term, timeline, labels } = summary;
  const shared = { summary, looks };
  const learnt = summary.model !== null;
  const linkTo = (sense) => link({ term, view: "posts", sense, ...periodOf(place) });
  const pin = ({ keyword, sense }) =>
    openDialog(PinDialog, { ...shared, phrase: keyword, first: sense });
  const hint = timeline.starts.length > 2 && html`<small>Click a bar, or drag to zoom</small>`;
  const graph = html`<${KeywordGraph} ...${shared} onKeyword=${report ? null : pin} />`;
  const why =
    canAskWhy(place) &&
    html`<${Why} query=${{ term, ...periodOf(place) }} place=${place} ...${shared} />`;
  // The graph is of all time, so for a period it gives way to what set that period apart.
  return html`
    ${
      learnt && summary.posts
        ? html`<div class="split even">
              ${why || graph}
              <${Panel} title="Share over time" name="growing" busy=${stale} tools=${hint}>
                <${SenseChart} term=${term} timeline=${timeline} looks=${looks} shares />
                <${Undated} term=${term} timeline=${timeline} />
                <${Legend} labels=${labels} looks=${looks} linkTo=${linkTo} />
                ${!Object.keys(labels).length && html`<${Empty} title="No posts in this period" />`}
              <//>
            </div>
            ${why && graph}`
        : html`<div class="panel">
            <${Learning} posts=${summary.posts} needed=${stream.posts_needed} />
          </div>`
    }
    <${PassedOver} summary=${summary} stream=${stream} />
    <div class="bar">
      <h2>Senses</h2>
      ${
        !report &&
        html`
          <button onClick=${() => openDialog(PinDialog, shared)}>Pin a phrase</button>
          <button onClick=${() => openDialog(MeaningDialog, shared)}>Describe a meaning</button>
        `
      }
    </div>
    <div class="cards senses" aria-busy=${stale}>
      ${summary.senses.map((sense) => html`<${SenseCard} key=${sense.id} ...${shared} sense=${sense} posts=${linkTo(sense.id)} />`)}
    </div>
    ${
      !report &&
      html`<div class="split ragged">
        <${LatestPosts} ...${shared} answers=${answers} />
        <div class="stack">
          <${TryPost} ...${shared} /><${Rules} ...${shared} stream=${stream} />
        </div>
      </div>`
    }
  `;
}

/** It stands still while the pointer or the focus is in it, so that a post can be corrected. */
function LatestPosts({ summary, ...shared }) {
  const { data, error } = useData("posts", { term: summary.term }, { seconds: 3 });
  const [element, shown] = [useRef(), useRef()];
  const held = shown.current?.length && element.current.matches(":hover, :focus-within");
  if (!held) shown.current = data?.labels.slice(0, LATEST);
  return html`
    <div ref=${element}>
      <${Panel}
        title="Latest posts"
        tools=${held ? html`<small>Paused while you are here</small>` : null}
      >
        ${
          !shown.current
            ? html`<${Pending} error=${error} />`
            : shown.current.length
              ? html`<${PostList} labels=${shown.current} summary=${summary} ...${shared} />`
              : html`<${Empty} title="No posts yet" />`
        }
      <//>
    </div>
  `;
}

function TryPost({ summary: { term, model }, looks }) {
  const [text, setText] = useState("");
  const [{ labels, error }, setOutcome] = useState({});
  useEffect(() => {
    if (!text.trim()) return setOutcome({});
    let wanted = true;
    const timer = setTimeout(async () => {
      const outcome = await post("label", { term, posts: [text], marks: true }).catch((error) => ({
        error,
      }));
      if (wanted) setOutcome(outcome);
    }, TYPING_PAUSE);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [text, model]);
  return html`
    <${Panel} title="Try a post" name="try">
      <textarea
        rows="2"
        dir="auto"
        aria-label="A post to label"
        placeholder="Type a post with “${term}” in it"
        onInput=${(event) => setText(event.target.value)}
      />
      <div aria-live="polite">
        <${Problem} error=${error} />
        ${
          labels?.length
            ? html`<${LabelledPost} label=${labels[0]} looks=${looks} />`
            : html`<small
                >${labels ? `That does not hold “${term}” yet.` : "It is labelled as you type, and not counted."}</small
              >`
        }
      </div>
    <//>
  `;
}
