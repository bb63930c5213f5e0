// The frame around the views: where we are, whether the stream is well, and the token.
import { link, usePlace } from "./data/address.js";
import { hasToken, server, signIn, signOut, useData } from "./data/api.js";
import { report } from "./data/report.js";
import { ignoreSecondClicks } from "./parts/clicks.js";
import { OpenDialog } from "./parts/dialog.js";
import { moment } from "./parts/format.js";
import { Notice } from "./parts/notice.js";
import { Pending, useEvent } from "./parts/parts.js";
import { html, render, useEffect, useRef, useState } from "./vendor/libraries.min.js";
import { Compare } from "./views/compare/compare.js";
import { Entities } from "./views/entities.js";
import { Overview } from "./views/overview.js";
import { Term } from "./views/term.js";

const ICON = document.querySelector("link[rel=icon]").href;

function App() {
  const place = usePlace();
  const { data: stream, error, waiting } = useData("overview", { limit: 0 }, { seconds: 2 });
  const locked = useRef(false);
  if (!waiting) locked.current = error?.status === 401;
  const views = ["term", "compare", ...(report ? [] : ["entities"])];
  const view = views.find((each) => each in place) ?? "overview";
  const title = {
    term: place.term,
    compare: "Compare",
    entities: "Entities",
    overview: "Overview",
  }[view];
  // The chosen feeds are kept while the user looks at their posts.
  const compared = useRef("");
  compared.current = place.compare ?? compared.current;

  useEffect(() => {
    document.title = `${title} · streamproc`;
    document.querySelector("h1")?.focus({ preventScroll: true });
  }, [title]);
  useEffect(() => void scrollTo(0, 0), [title, place.view, place.page]);

  function content() {
    if (locked.current) return html`<${SignIn} waiting=${waiting} error=${error} />`;
    if (!stream) return html`<${Pending} error=${error} />`;
    if (view === "term") return html`<${Term} key=${place.term} place=${place} stream=${stream} />`;
    if (view === "compare") return html`<${Compare} place=${place} />`;
    if (view === "entities") return html`<${Entities} of=${place.entities} />`;
    return html`<${Overview} place=${place} stream=${stream} />`;
  }

  return html`
    <${Waiting} />
    <header class="top">
      <span class="brand"><img src=${ICON} alt="" />streamproc</span>
      <nav class="tabs" aria-label="Views">
        <a href="#" aria-current=${view === "overview"}>Overview</a>
        ${stream && html`<a href=${link({ compare: compared.current })} aria-current=${view === "compare"}>Compare</a>`}
        ${stream?.has_entities && html`<a href=${link({ entities: "" })} aria-current=${view === "entities"}>Entities</a>`}
      </nav>
      <${Health} stream=${stream} error=${error} />
      ${hasToken() && !locked.current && html`<button class="quiet" onClick=${signOut}>Sign out</button>`}
    </header>
    <main>
      ${
        stream &&
        error &&
        html`<p class="problem" role="alert">
          ${error.message} What you see may be out of date; the page keeps trying.
        </p>`
      }
      ${Object.entries(stream?.failed_routes ?? {}).map(
        ([route, reason]) =>
          html`<p class="problem">Nothing is sent to the route ${route}: ${reason}</p>`,
      )}
      ${content()}
    </main>
    <${OpenDialog} />
    <${Notice} />
  `;
}

/** A line that runs along the top of the window for as long as a reply is awaited. */
function Waiting() {
  const [calls, setCalls] = useState(0);
  useEvent(server, "waiting", ({ detail }) => setCalls(detail));
  return (
    calls > 0 &&
    html`<div class="waiting" role="progressbar" aria-label="Waiting for the server" />`
  );
}

function Health({ stream, error }) {
  if (report)
    return html`<small class="written">Report of ${moment(report.written_at * 1000)}</small>`;
  if (!stream) return null;
  const troubled = stream.workers.find(({ state }) => state !== "running");
  const doubt = stream.workers.length ? troubled?.state : "no worker is running";
  const [mood, text] = error
    ? ["bad", "not connected"]
    : doubt
      ? ["doubtful", doubt]
      : ["good", "live"];
  return html`<span class="health ${mood}" role="status">${text}</span>`;
}

function SignIn({ waiting, error }) {
  function submit(event) {
    event.preventDefault();
    signIn(event.target.elements.token.value.trim());
  }
  return html`
    <form class="panel sign-in" onSubmit=${submit}>
      <h1>Sign in</h1>
      <label
        >The server's STREAMPROC_TOKEN<input
          name="token"
          type="password"
          pattern="\\s*[!-~]+\\s*"
          required
          autofocus
      /></label>
      ${hasToken() && error && html`<p class="problem" role="alert">${error.passing ? error.message : "That is not the token."}</p>`}
      <button class="primary">${waiting ? "Checking…" : "Sign in"}</button>
    </form>
  `;
}

ignoreSecondClicks();
render(html`<${App} />`, document.getElementById("app"));
