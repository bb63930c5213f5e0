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
      onSubmit=${(values) => correct(summary.term, edits(values)).then(() => onDone?.(values))}
    >
      ${children}
      <div aria-live="polite">
        ${shown && html`<${Preview} effect=${shown.effect} looks=${looks} />`}
      </div>
    <//>
  `;
}

export function Preview({ effect, looks }) {
  // The names are those of before and after the correction, which today's looks may lack.
  function lookOf(called, name) {
    const look = looks.get(called) ?? [...looks.values()].find((each) => each.name === called);
    return { ...(look ?? UNSURE), name };
  }
  const holding = ([phrase, posts]) =>
    `${posts ? whole(posts) : "None"} of the sampled posts ${posts === 1 ? "holds" : "hold"} “${phrase}”.`;
  return html`
    <section class="preview" aria-label="Preview">
      ${Object.entries(effect.phrases).map((each) => html`<span dir="auto">${holding(each)}</span>`)}
      <strong>${extent(effect, "would change")}</strong>
      ${movesOf(effect).map(
        ({ before, after, before_name, after_name, posts, changed }, at) => html`
          <details open=${at === 0}>
            <summary>
              <b>${whole(posts)}</b> from${" "}
              <${SenseName} look=${lookOf(before, before_name)} /> to${" "}
              <${SenseName} look=${lookOf(after, after_name)} />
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
