// The one modal dialog, which any view can open, and the fields of its forms.
import { html, useLayoutEffect, useRef, useState } from "../vendor/libraries.min.js";
import { Problem, useEvent } from "./parts.js";

const dialogs = new EventTarget();

/** `kind` is a component that renders a `Dialog`. */
export const openDialog = (kind, properties) =>
  dialogs.dispatchEvent(new CustomEvent("open", { detail: kind && { kind, properties } }));

export function OpenDialog() {
  const [open, setOpen] = useState(null);
  useEvent(dialogs, "open", ({ detail }) => setOpen(detail));
  useEvent(window, "hashchange", () => setOpen(null));
  return open && html`<${open.kind} ...${open.properties} />`;
}

export const valuesOf = (form) => Object.fromEntries(new FormData(form));

/**
 * A form that closes when `onSubmit` succeeds, and shows the reason if it fails. What has been
 * sent cannot be called back, so meanwhile there is no way to cancel. `check` comes first and can
 * be cancelled: it sends nothing that lasts, and says whether to go on.
 */
export function Dialog({ title, action, check, onSubmit, onChange, form = useRef(), children }) {
  const dialog = useRef();
  const [{ step, error }, setState] = useState({});
  useLayoutEffect(() => dialog.current.showModal(), []);
  const sending = step === "sending";

  async function submit(event) {
    event.preventDefault();
    if (step) return;
    const values = valuesOf(event.target);
    try {
      setState({ step: "checking" });
      if ((check && !(await check(values))) || !dialog.current?.open) return setState({});
      setState({ step: "sending" });
      await onSubmit(values);
      dialog.current?.close();
    } catch (error) {
      setState({ error });
    }
  }

  return html`
    <dialog
      ref=${dialog}
      aria-label=${title}
      closedby=${sending ? "none" : "closerequest"}
      onCancel=${(event) => sending && event.preventDefault()}
      onClose=${() => openDialog(null)}
    >
      <form ref=${form} onSubmit=${submit} onInput=${onChange}>
        <h2 dir="auto">${title}</h2>
        ${children}
        <${Problem} error=${error} />
        <footer>
          <button type="button" disabled=${sending} onClick=${() => dialog.current.close()}>
            Cancel
          </button>
          <button class="primary">${sending ? "Saving…" : step ? "Checking…" : action}</button>
        </footer>
      </form>
    </dialog>
  `;
}

export const Field = ({ title, optional, ...input }) => html`
  <label>
    <span>${title} ${optional && html`<small>optional</small>`}</span>
    <input required=${!optional} autocomplete="off" dir="auto" ...${input} />
  </label>
`;

export const Check = ({ title, ...input }) => html`
  <label class="check"><input type="checkbox" ...${input} /> ${title}</label>
`;
