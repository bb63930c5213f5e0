// Small pieces that every view uses. Text from users only ever enters the page as a text node.
import { linkWith } from "../data/address.js";
import { server } from "../data/api.js";
import { report } from "../data/report.js";
import { html, useLayoutEffect, useRef, useState } from "../vendor/libraries.min.js";
import { whole } from "./format.js";

export const Panel = ({ title, tools, name = "", busy, children }) => html`
  <section class="panel ${name}" aria-label=${title} aria-busy=${busy}>
    <header>
      <h2 dir="auto">${title}</h2>
      ${tools}
    </header>
    ${children}
  </section>
`;

export const Empty = ({ title, children }) => html`
  <div class="empty">
    <strong>${title}</strong>
    ${children && html`<p>${children}</p>`}
  </div>
`;

/** Listens for as long as the component is shown, and always with its latest `handler`. */
export function useEvent(target, name, handler) {
  const latest = useRef();
  latest.current = handler;
  useLayoutEffect(() => {
    const listener = (event) => latest.current(event);
    target.addEventListener(name, listener);
    return () => target.removeEventListener(name, listener);
  }, []);
}

/** An outage's error goes once the server is back. */
export function Problem({ error }) {
  const [past, setPast] = useState(null);
  useEvent(server, "back", () => error?.passing && setPast(error));
  return error && error !== past && html`<p class="problem" role="alert">${error.message}</p>`;
}

/** What stands in for data that has not come. */
export const Pending = ({ error }) =>
  error ? html`<${Problem} error=${error} />` : html`<p class="empty" role="status">Loading…</p>`;

export const Learning = ({ posts, needed }) => html`
  <${Empty} title=${posts ? "Still learning" : "No posts yet"}>
    It takes at least ${needed} different posts to find senses; ${whole(posts)} so far.
    <progress max=${needed} value=${posts} aria-label="Posts so far" />
  <//>
`;

export const Figures = ({ figures, name = "", busy }) => html`
  <dl class="figures ${name}" aria-busy=${busy}>
    ${figures.filter(Boolean).map(
      ([title, value, note]) => html`
        <div>
          <dt>${title}</dt>
          <dd>${value} ${note && html`<small>${note}</small>`}</dd>
        </div>
      `,
    )}
  </dl>
`;

const Swatch = ({ look }) => html`
  <i class="swatch ${look.shape} ${look.round ? "striped" : ""}" style=${{ color: look.colour }} />
`;

export const SenseName = ({ look }) => html`
  <span class="sense-name"><${Swatch} look=${look} /><bdi>${look.name}</bdi></span>
`;

/** Buttons that choose one sense, or none. */
export const SenseFilter = ({ looks, chosen, onChoose }) => html`
  <div class="chips" role="group" aria-label="Show one sense">
    <button aria-pressed=${!chosen} onClick=${() => onChoose(null)}>All</button>
    ${looks.map(
      (look) => html`
        <button
          key=${look.id}
          aria-pressed=${look.id === chosen}
          onClick=${() => onChoose(look.id === chosen ? null : look.id)}
        >
          <${SenseName} look=${look} />
        </button>
      `,
    )}
  </div>
`;

/** `options` maps each value to its name. */
export const Choice = ({ title, options, value, onChoose }) => html`
  <select aria-label=${title} value=${value} onChange=${(event) => onChoose(event.target.value)}>
    ${Object.entries(options).map(([each, name]) => html`<option value=${each}>${name}</option>`)}
  </select>
`;

/** `previous` and `next` are the `page` of those pages' addresses, or false if there is none. */
export function Pages({ of, previous, next, children }) {
  const turn = (title, page) =>
    html`<a class="button" href=${page === false ? null : linkWith({ page })}>${title}</a>`;
  return (
    (previous !== false || next !== false) &&
    html`<nav class="pages" aria-label="Pages of ${of}">
      ${turn("Previous", previous)} <span>${children}</span> ${turn("Next", next)}
    </nav>`
  );
}

/** Calls the action that a single key has, unless the key was meant for a field or a dialog. */
export function useKeys(actions) {
  useEvent(document, "keydown", (event) => {
    const { key, target, altKey, ctrlKey, metaKey } = event;
    if (altKey || ctrlKey || metaKey || target.closest("input, select, textarea, dialog")) return;
    if (event.defaultPrevented || !Object.hasOwn(actions, key)) return;
    event.preventDefault();
    actions[key](event);
  });
}

/** Short texts, each with a button that removes it unless the page is a report. */
export const Removable = ({ title, texts, onRemove }) =>
  texts &&
  html`<ul class="words phrases" aria-label=${title}>
    ${texts.map(
      (text) => html`
        <li key=${text}>
          <small>${title}</small> <bdi>${text}</bdi>
          ${!report && html`<button aria-label="Remove ${text}" onClick=${() => onRemove(text)}>×</button>`}
        </li>
      `,
    )}
  </ul>`;
