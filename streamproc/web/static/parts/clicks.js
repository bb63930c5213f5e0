// Some people double-click every button. The second click must not do something of its own.
const [WITHIN_MILLISECONDS, WITHIN_PIXELS] = [500, 8];
const REST_OF_CLICK = ["mousedown", "pointerup", "mouseup", "click"];

/** Drops it if it lands on what the first has uncovered, or would confirm or answer unseen. */
export function ignoreSecondClicks() {
  let [last, stray] = [null, false];
  function drop(event) {
    event.preventDefault();
    event.stopPropagation();
  }
  function begin(event) {
    const { target, timeStamp, clientX, clientY } = event;
    stray =
      last &&
      timeStamp - last.timeStamp < WITHIN_MILLISECONDS &&
      Math.hypot(clientX - last.clientX, clientY - last.clientY) < WITHIN_PIXELS &&
      !(target.contains(last.target) || last.target.contains(target));
    last = { target, timeStamp, clientX, clientY };
    if (stray) drop(event);
  }
  function goOn(event) {
    const again = event.detail > 1 && event.target.closest(":is(dialog, .choices) button");
    const byKey = event.type === "click" && !event.detail;
    if (again || (stray && !byKey)) drop(event);
  }
  addEventListener("pointerdown", begin, true);
  for (const name of REST_OF_CLICK) addEventListener(name, goOn, true);
}
