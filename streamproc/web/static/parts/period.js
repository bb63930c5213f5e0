// Chooses the stretch of time that every figure, chart and list of a view is about.
import { ALL_TIME, go } from "../data/address.js";
import { report } from "../data/report.js";
import { html } from "../vendor/libraries.min.js";
import { Dialog, Field, openDialog } from "./dialog.js";
import { DAY, isoTime, stretch } from "./format.js";
import { Choice } from "./parts.js";

const SPANS = { month: "Last 30 days", week: "Last week", day: "Last day", hour: "Last hour" };

export function PeriodChoice({ place: { span, since, until, undated } }) {
  const own = undated ? "Undated posts" : (since || until) && stretch(since, until);
  const options = { all: "All time", ...(report ? {} : SPANS), ...(own && { own }) };

  function choose(value) {
    if (value === "dates") openDialog(DatesDialog);
    else if (value !== "own") go({ ...ALL_TIME, span: value === "all" ? null : value });
  }

  return html`
    <div class="tools period">
      <${Choice}
        title="Period, up to the newest post"
        options=${options}
        value=${own ? "own" : (span ?? "all")}
        onChoose=${choose}
      />
      ${
        own
          ? html`<button onClick=${() => choose("all")}>Zoom out</button>`
          : !report && html`<button onClick=${() => choose("dates")}>Dates…</button>`
      }
    </div>
  `;
}

function DatesDialog() {
  const time = (day, later) => (day ? isoTime(Date.parse(day) / 1000 + later) : null);
  async function show({ first, last }) {
    if (first && last && first > last) throw new Error("The first day is after the last.");
    go({ ...ALL_TIME, since: time(first, 0), until: time(last, DAY) });
  }
  return html`
    <${Dialog} title="Choose the days" action="Show" onSubmit=${show}>
      <${Field} title="First day" name="first" type="date" max="9998-12-31" optional />
      <${Field} title="Last day" name="last" type="date" max="9998-12-31" optional />
      <p>Days are counted in UTC. You can also drag across a chart.</p>
    <//>
  `;
}
