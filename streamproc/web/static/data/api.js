// Where the page's data comes from: the JSON API, or else the report that the page is part of.
import { useEffect, useState } from "../vendor/libraries.min.js";
import { given } from "./address.js";
import { fromReport, report } from "./report.js";

const GIVE_UP_AFTER = 120_000;
const RETRY_SECONDS = 2;

/** Fires `change` when data may have changed, and `back` when an outage has ended. */
export const server = new EventTarget();
const changed = (sent) => server.dispatchEvent(new CustomEvent("change", { detail: sent }));
export const refresh = () => changed(null);
let lastCallFailed = false;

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

export async function get(call, query = {}) {
  return report ? fromReport(call, query) : request(addressOf(call, query));
}

export function post(call, body, patience) {
  const headers = { "Content-Type": "application/json" };
  return request(`api/${call}`, { method: "POST", headers, body: JSON.stringify(body) }, patience);
}

/** Posts, and then has every view fetch its data again. */
export async function change(call, body, patience) {
  const answer = await post(call, body, patience);
  changed(body);
  return answer;
}

/** A link cannot carry the token, so it carries a ticket, and the browser saves as it reads. */
export async function download(query) {
  const { ticket } = await post("ticket", {});
  const href = addressOf("export", { ...query, ticket });
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}

/**
 * A call's latest data and error. The call is made again every `seconds` while the page is in
 * sight, whenever `version` changes, and after each change but those that it `ignores`. Data stays
 * until newer comes, and is the same object if equal. It is `stale` if it is for an earlier query.
 */
export function useData(call, query, { seconds, version, ignores } = {}) {
  const [state, setState] = useState({});
  const asked = JSON.stringify([query, version]);
  useEffect(() => {
    let timer;
    let turn = 0;
    async function load() {
      const [mine, askedAt] = [++turn, performance.now()];
      clearTimeout(timer);
      const { data, error } = await get(call, query).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      if (mine !== turn) return;
      setState((old) => {
        if (error) return error.passing ? { ...old, error } : { error };
        const same = JSON.stringify(data) === JSON.stringify(old.data);
        return { data: same ? old.data : data, asked, askedAt };
      });
      const wait = error?.passing ? RETRY_SECONDS : seconds;
      timer = wait && !report && setTimeout(() => document.hidden || load(), wait * 1000);
    }
    const resume = () => timer && !document.hidden && load();
    const follow = ({ detail: sent }) => ignores?.(sent) || load();
    load();
    server.addEventListener("change", follow);
    document.addEventListener("visibilitychange", resume);
    return () => {
      turn++;
      clearTimeout(timer);
      server.removeEventListener("change", follow);
      document.removeEventListener("visibilitychange", resume);
    };
  }, [call, asked, seconds]);
  return { ...state, stale: state.asked !== asked };
}

/** Its errors have the `status`, and are `passing` if the same call may well work later. */
async function request(address, options = {}, patience = GIVE_UP_AFTER) {
  const token = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem("token")}` } : {};
  const headers = { ...options.headers, ...token };
  const signal = patience < Infinity ? AbortSignal.timeout(patience) : null;
  const response = await fetch(address, { ...options, headers, signal }).catch(() => null);
  const answer = await response?.json().catch(() => null);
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
