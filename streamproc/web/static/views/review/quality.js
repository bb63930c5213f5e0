// How good the feed of the wanted meaning is likely to be, and whether to go on answering.
import { MeaningDialog } from "../../corrections/dialogs.js";
import { useData } from "../../data/api.js";
import { openDialog } from "../../parts/dialog.js";
import { percent } from "../../parts/format.js";
import { Panel, Pending } from "../../parts/parts.js";
import { html } from "../../vendor/libraries.min.js";

export function Quality({ summary, looks, wanted }) {
  const { data, error } = useData("quality", { term: summary.term });
  if (!wanted) {
    return html`<${Panel} title="A feed of one meaning">
      <small>
        When you have described exactly one meaning, the questions are yes or no, and this says how
        good its feed is likely to be.
      </small>
      <button onClick=${() => openDialog(MeaningDialog, { summary, looks })}>
        Describe a meaning
      </button>
    <//>`;
  }
  return html`
    <${Panel} title="How good the feed is likely to be" name="quality">
      ${
        !data
          ? html`<${Pending} error=${error} />`
          : data.quality
            ? html`<${Estimate} ...${data.quality} />`
            : html`<small>There are too few posts to tell yet.</small>`
      }
    <//>
  `;
}

const Estimate = ({ name, precision, recall, enough }) => html`
  <p><b>${percent(precision)}</b> of its posts are right</p>
  <p><b>${percent(recall)}</b> of the wanted posts are in it</p>
  <p class=${enough ? "enough" : ""}>
    ${enough ? "More answers will add little." : "More answers will still help."}
  </p>
  <small>This is the model's own estimate for <bdi>${name}</bdi>.</small>
`;
