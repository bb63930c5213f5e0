// A dialog that shows which posts a correction would change, before it is made.
import { post } from "../data/api.js";
import { Dialog, valuesOf } from "../parts/dialog.js";
import { counted, whole } from "../parts/format.js";
import { UNSURE } from "../parts/palette.js";
import { SenseName } from "../parts/parts.js";
import { Quote } from "../parts/post.js";
import { html, useEffect, useRef, useState } from "../vendor/libraries.min.js";
import { correct, extent, movesOf } from "./correct.js";

/**
 * `edits` makes the edits from the form's values. The first press previews them and the second
 * applies them. Where no post would move, one press does both if the dialog is `direct`.
 * `onDone` gets the values that were applied.
 */
export function CorrectionDialog({
  summary,
  looks,
  title,
  action,
  done,
  edits,
  direct,
  onDone,
  children,
}) {
  const form = useRef();
  const [shown, show] = useState(null);
  const unasked = useRef(false);

  async function check(values) {
    const sent = JSON.stringify(values);
    if (shown?.sent === sent) return !unasked.current;
    const effect = await post("correct", {
      term: summary.term,
      edits: edits(values),
      dry_run: true,
    });
    if (!form.current) return false;
    if (JSON.stringify(valuesOf(form.current)) !== sent) previewIfChosen();
    else if (direct && !movesOf(effect).length) return true;
    else show({ sent, effect });
    return false;
  }

  /** A form with nothing to type is previewed unasked. */
  function previewIfChosen() {
    setTimeout(() => {
      if (!form.current || form.current.querySelector("input")) return;
      unasked.current = true;
      form.current.requestSubmit();
      unasked.current = false;
    });
  }
  useEffect(previewIfChosen, []);

  function edit() {
    show(null);
    previewIfChosen();
  }

  return html`
    <${Dialog}
      title=${title}
      action=${shown || direct ? action : "Preview"}
      form=${form}
      check=${check}
      onChange=${edit}
      onSubmit=${(values) => correct(summary.term, edits(values), done).then(() => onDone?.(values))}
    >
      ${children}
      <div aria-live="polite">
        ${shown && html`<${Preview} effect=${shown.effect} senses=${summary.senses} looks=${looks} />`}
      </div>
    <//>
  `;
}

export function Preview({ effect, senses, looks }) {
  // A shift calls a sense by its given name, or else by its id.
  const lookOf = (called) =>
    looks.get(senses.find(({ name, named }) => named && name === called)?.id ?? called) ?? {
      ...UNSURE,
      name: called,
    };
  return html`
    <section class="preview" aria-label="Preview">
      <strong>${extent(effect, "would change")}</strong>
      ${movesOf(effect).map(
        ({ before, after, posts, changed }, at) => html`
          <details open=${at === 0}>
            <summary>
              <b>${whole(posts)}</b> from <${SenseName} look=${lookOf(before)} /> to${" "}
              <${SenseName} look=${lookOf(after)} />
            </summary>
            <ul>
              ${changed.map((post) => html`<${Quote} post=${post} />`)}
              ${posts > changed.length && html`<li><small>and ${counted(posts - changed.length, "other")}</small></li>`}
            </ul>
          </details>
        `,
      )}
    </section>
  `;
}
