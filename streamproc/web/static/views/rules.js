// What the user has said of a term as a whole: other spellings, muted authors and refits.
import { correct } from "../corrections/correct.js";
import { AliasDialog, MuteDialog } from "../corrections/dialogs.js";
import { RemoveTermDialog } from "../corrections/terms.js";
import { report } from "../data/report.js";
import { openDialog } from "../parts/dialog.js";
import { counted, whole } from "../parts/format.js";
import { complain } from "../parts/notice.js";
import { Panel, Removable } from "../parts/parts.js";
import { html } from "../vendor/libraries.min.js";

export function Rules({ summary, looks, stream }) {
  const { aliases, muted, frozen, teacher_answers } = summary.corrections;
  const apply = (edit) => correct(summary.term, [edit]).catch(complain);
  const remove = (action, field) => (text) => apply({ action, [field]: text, remove: true });
  const opener = (kind) => () => openDialog(kind, { summary, looks, stream });
  return html`
    <${Panel} title="The whole term">
      <${Removable} title="Also spelt" texts=${aliases} onRemove=${remove("alias", "alias")} />
      <${Removable} title="Muted" texts=${muted} onRemove=${remove("mute", "author")} />
      <div class="tools">
        <button onClick=${opener(AliasDialog)}>Add a spelling</button>
        <button onClick=${opener(MuteDialog)}>Mute an author</button>
        <button onClick=${() => apply({ action: "freeze", frozen: !frozen })}>
          ${frozen ? "Resume refits" : "Stop refits"}
        </button>
        ${
          teacher_answers &&
          html`<button onClick=${() => apply({ action: "drop_teacher" })}>
            Drop the teacher's ${counted(teacher_answers.length, "answer")}
          </button>`
        }
        <button onClick=${() => openDialog(RemoveTermDialog, { term: summary.term })}>
          Remove term
        </button>
      </div>
    <//>
  `;
}

/** Longer words that hold the term, such as #fordfiesta, whose posts get no label. */
export function PassedOver({ summary, stream }) {
  const words = Object.entries(summary.passed_over ?? {});
  const chip = ([alias, posts]) => {
    const inside = html`<bdi>${alias}</bdi> <small>${whole(posts)}</small>`;
    const add = () => openDialog(AliasDialog, { summary, stream, alias });
    return report
      ? html`<span>${inside}</span>`
      : html`<button key=${alias} aria-label="Add the spelling ${alias}" onClick=${add}>
          + ${inside}
        </button>`;
  };
  const why = html`<small
    >Posts with these words get no label until you add them as spellings</small
  >`;
  return (
    words.length > 0 &&
    html`<${Panel} title="Passed over" name="passed-over" tools=${why}>
      <div class="chips">${words.map(chip)}</div>
    <//>`
  );
}
