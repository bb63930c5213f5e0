// The choice to take in the posts that a new term or spelling has missed.
import { Check, Field } from "../parts/dialog.js";
import { html, useState } from "../vendor/libraries.min.js";

/** The fields of the `terms` call that a form with this choice asks for. */
export const pastOf = ({ past, since }) => ({ past: Boolean(past), since: since || null });

export function PastChoice({ stream }) {
  const [wanted, setWanted] = useState(true);
  if (!stream.keeps_past)
    return html`<p>This input keeps no past, so only new posts will count.</p>`;
  return html`
    <${Check}
      title="Take in the past posts that the input still holds"
      name="past"
      checked=${wanted}
      onInput=${(event) => setWanted(event.target.checked)}
    />
    ${wanted ? html`<${Field} title="Only since" name="since" type="date" optional />` : html`<p>Only new posts will count.</p>`}
  `;
}
