// The archive follows each correction by itself. Subscribers get past posts anew only on request.
import { change } from "../data/api.js";
import { Dialog, Field, openDialog } from "../parts/dialog.js";
import { counted, whole } from "../parts/format.js";
import { announce, complain } from "../parts/notice.js";
import { chance } from "../parts/post.js";
import { html } from "../vendor/libraries.min.js";

const TAKING_IN = {
  reading: "Reading its past posts",
  learning: "Learning from its past posts",
  labelling: "Labelling its past posts",
};

const Progress = ({ title, share }) => html`
  <p class="standing" role="status">
    <span>${title}: ${chance(share)}</span> <progress value=${share} aria-label=${title} />
  </p>
`;

/** Says if a term's counts are still changing, or else how many differ from what was published. */
export function Standing({ term, archive, stream }) {
  const past = Object.hasOwn(stream.past ?? {}, term) ? stream.past[term] : {};
  if (past.error) return html`<p class="problem">Its past was not taken in: ${past.error}</p>`;
  if (past.state === "waiting") {
    const when = stream.workers.length ? "in a moment" : "when the next run starts";
    return html`<p class="standing" role="status">Its past posts are taken in ${when}.</p>`;
  }
  if (TAKING_IN[past.state])
    return html`<${Progress} title=${TAKING_IN[past.state]} share=${past.share} />`;
  if (archive?.waiting) {
    const share = Math.max(1 - archive.waiting / archive.posts, 0);
    return html`<${Progress} title="Bringing past posts up to date" share=${share} />`;
  }
  if (!archive?.differing) return null;
  const differ =
    archive.differing === 1 ? "1 post differs" : `${whole(archive.differing)} posts differ`;
  return html`
    <p class="standing">
      <span>${differ} from what subscribers were sent.</span>
      ${
        stream.can_relabel
          ? html`<button onClick=${() => openDialog(RelabelDialog, { term })}>Relabel</button>`
          : html`<span><code>streamproc relabel</code> sends them again.</span>`
      }
    </p>
  `;
}

function RelabelDialog({ term }) {
  async function start({ since }) {
    announce(`Relabelling ${term}…`, { lasting: true });
    change("relabel", { term, since: since || null }, { patience: Infinity }).then(
      ({ labels }) => announce(`Sent ${counted(labels, "label")} of ${term} again.`),
      complain,
    );
  }
  return html`
    <${Dialog} title="Relabel past posts of “${term}”" action="Relabel" onSubmit=${start}>
      <p>
        This page already shows today's labels. Relabelling sends all the term's past posts again,
        with those labels, to the output and the routes. To go back, undo the corrections and
        relabel again.
      </p>
      <${Field} title="Only posts since" name="since" type="date" optional />
    <//>
  `;
}
