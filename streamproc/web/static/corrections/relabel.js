// A correction changes the labels of new posts. Relabelling publishes new ones for past posts too.
import { change, refresh } from "../data/api.js";
import { Dialog, Field, openDialog } from "../parts/dialog.js";
import { counted } from "../parts/format.js";
import { announce, complain } from "../parts/notice.js";
import { html } from "../vendor/libraries.min.js";

const ARCHIVED_WITHIN = 3000;

/** `children` say why it is offered. Where this server cannot relabel, it names the command. */
export const RelabelOffer = ({ term, stream, children }) => html`
  <p class="note">
    <span>${children}</span>
    ${
      stream.can_relabel
        ? html`<button onClick=${() => openDialog(RelabelDialog, { term })}>
            Relabel past posts
          </button>`
        : html`<small><code>streamproc relabel</code> publishes new labels for them.</small>`
    }
  </p>
`;

function RelabelDialog({ term }) {
  async function start({ since }) {
    announce(`Relabelling ${term}…`, { lasting: true });
    change("relabel", { term, since: since || null }, { patience: Infinity }).then(({ labels }) => {
      announce(`Relabelled ${counted(labels, "post")}.`);
      setTimeout(refresh, ARCHIVED_WITHIN);
    }, complain);
  }
  return html`
    <${Dialog} title="Relabel past posts of “${term}”" action="Relabel" onSubmit=${start}>
      <p>
        Past posts get the labels that today's model gives them, here and for everyone who reads the
        labels or a route. To go back, undo the corrections and relabel again.
      </p>
      <${Field} title="Only posts since" name="since" type="date" optional />
    <//>
  `;
}
