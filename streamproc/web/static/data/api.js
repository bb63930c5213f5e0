// Where the page's data comes from: the JSON API, or else the report that the page is part of.
import { useEffect, useRef, useState } from "../vendor/libraries.min.js";
import { given } from "./address.js";
import { report } from "./report.js";
import { fromReport } from "./report/calls.js";

const GIVE_UP_AFTER = 120_000;
const RETRY_SECONDS = 2;
// A slow call is repeated less often, so that an open page cannot keep the server busy.
const [RESTS, LONGEST_REST] = [3, 20_000];

/**
 * Fires `change` when data may have changed, `back` when an outage has ended, and `waiting` with
 * the number of calls that the user is waiting for.
 */
export const server = new EventTarget();
const changed = (sent) => server.dispatchEvent(new CustomEvent("change", { detail: sent }));
export const refresh = () => changed(null);
let lastCallFailed = false;
let awaited = 0;
const waitFor = (more) =>
  server.dispatchEvent(new CustomEvent("waiting", { detail: (awaited += more) }));

export const hasToken = () => !report && sessionStorage.getItem("token") !== null;

export function signIn(token) {
  sessionStorage.setItem("token", token);
  refresh();
}

/** Loading the page again drops everything that it holds. */
export function signOut() {
  sessionStorage.removeItem("token");
  location.reload();
}

const addressOf = (call, query) => `api/${call}?${new URLSearchParams(given(query))}`;

/** No one waits for a `quiet` call. One that is `shared` may get a reply of a moment ago. */
export async function get(call, query = {}, { quiet, shared } = {}) {
  if (report) return fromReport(call, query);
  const headers = shared ? { "Cache-Control": "max-age=2" } : {};
  return request(addressOf(call, query), { headers }, { quiet });
}

export function post(call, body, manner) {
  const headers = { "Content-Type": "application/json" };
  return request(`api/${call}`, { method: "POST", headers, body: JSON.stringify(body) }, manner);
}

/** Posts, and then has every view fetch its data again. */
export async function change(call, body, manner) {
  const answer = await post(call, body, manner);
  changed(body);
  return answer;
}

/** A link cannot carry the token, so it carries a ticket, and the browser saves as it reads. */
export async function download(query) {
  const { ticket } = await post("ticket", {});
  follow(addressOf("export", { ...query, ticket }), "");
}

export function save(name, table) {
  const address = URL.createObjectURL(new Blob([table], { type: "text/csv" }));
  follow(address, name);
  URL.revokeObjectURL(address);
}

const follow = (href, download) =>
  Object.assign(document.createElement("a"), { href, download }).click();

/**
 * A call's latest data and error. Data stays until newer comes, and is the same object if equal. It
 * is `stale` if it is for an earlier query, and `waiting` if it is that or older than a change. A
 * refusal counts only for its own request.
 *
 * The call is made again whenever `version` changes, and after each change but those that it
 * `ignores`. While the page is in sight it is also made every `seconds`, unless it is `paused` for
 * its data, or is about a term's archive whose `revision` is still the same.
 */
export function useData(call, query, options = {}) {
  const [state, setState] = useState({});
  const asked = JSON.stringify([query, options.version]);
  const latest = useRef();
  latest.current = { ...options, data: state.data };
  useEffect(() => {
    let [timer, turn, loaded] = [null, 0, null];
    async function load(manner) {
      const [mine, askedAt] = [++turn, performance.now()];
      const { send = get, revision } = latest.current;
      clearTimeout(timer);
      const { data, error } = await send(call, query, manner).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      if (mine !== turn) return;
      setState((old) => {
        if (error) return error.passing ? { ...old, error } : { error, asked };
        const same = JSON.stringify(data) === JSON.stringify(old.data);
        return { data: same ? old.data : data, asked, askedAt };
      });
      loaded = { revision, failed: error?.passing, took: performance.now() - askedAt };
      wait();
    }
    function wait() {
      const seconds = loaded.failed ? RETRY_SECONDS : latest.current.seconds;
      const rest = loaded.failed ? 0 : Math.min(RESTS * loaded.took, LONGEST_REST);
      if (seconds && !report) timer = setTimeout(poll, Math.max(seconds * 1000, rest));
    }
    function poll() {
      const { paused, revision, data } = latest.current;
      const isSettled = revision === undefined ? false : revision === loaded.revision;
      if (document.hidden || (!loaded.failed && (isSettled || paused?.(data)))) wait();
      else load({ quiet: true, shared: revision === undefined });
    }
    function onChange({ detail: sent }) {
      if (latest.current.ignores?.(sent)) return;
      setState((old) => ({ ...old, outdated: true }));
      load();
    }
    load();
    server.addEventListener("change", onChange);
    return () => {
      turn++;
      clearTimeout(timer);
      server.removeEventListener("change", onChange);
    };
  }, [call, asked]);
  const stale = state.asked !== asked;
  const waiting = stale || Boolean(state.outdated);
  const error = waiting && !state.error?.passing ? null : state.error;
  return { data: state.data, askedAt: state.askedAt, error, stale, waiting };
}

/** Its errors have the `status`, and are `passing` if the same call may well work later. */
async function request(address, options, { quiet, patience = GIVE_UP_AFTER } = {}) {
  const token = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem("token")}` } : {};
  const headers = { ...options.headers, ...token };
  const signal = patience < Infinity ? AbortSignal.timeout(patience) : null;
  if (!quiet) waitFor(1);
  const response = await fetch(address, { ...options, headers, signal }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!quiet) waitFor(-1);
  if (response?.ok && answer) {
    if (lastCallFailed) server.dispatchEvent(new Event("back"));
    lastCallFailed = false;
    return answer;
  }
  const status = response?.status;
  const passing = !answer?.error || [429, 503].includes(status);
  lastCallFailed ||= passing;
  const message = answer?.error ?? "The server is not answering.";
  throw Object.assign(new Error(message), { status, passing });
}
