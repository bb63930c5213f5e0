// A line at the foot of the page that says what has just been done, and may offer to undo it.
import { html, useEffect, useRef, useState } from "../vendor/libraries.min.js";
import { useEvent } from "./parts.js";

const SHOWN_FOR = 10_000;
const notices = new EventTarget();

/** A `lasting` notice stays until the next one. */
export const announce = (text, { undo, lasting } = {}) =>
  notices.dispatchEvent(new CustomEvent("notice", { detail: { text, undo, lasting } }));

/** For an action that has no dialog to show its failure in. */
export const complain = (error) => announce(`That was not done. ${error.message}`);

export function Notice() {
  const [notice, setNotice] = useState(null);
  const element = useRef();
  useEvent(notices, "notice", ({ detail }) => setNotice(detail));
  useEffect(() => {
    const inUse = () => element.current.matches(":has(:hover), :focus-within");
    const timer = setInterval(() => notice?.lasting || inUse() || setNotice(null), SHOWN_FOR);
    return () => clearInterval(timer);
  }, [notice]);

  function undo() {
    setNotice({ text: "Undoing…", lasting: true });
    notice.undo().catch(complain);
  }

  return html`
    <div class="notice" role="status" ref=${element}>
      ${
        notice &&
        html`<p>
          <span>${notice.text}</span>
          ${notice.undo && html`<button onClick=${undo}>Undo</button>`}
        </p>`
      }
    </div>
  `;
}
