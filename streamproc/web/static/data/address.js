// The view and its filters live in the address, so that they can be shared and survive Back.
import { useEffect, useState } from "../vendor/libraries.min.js";

export const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Leaves out what is null or undefined. */
export const given = (fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => (value ?? null) !== null));

export const link = (place) => `#${new URLSearchParams(given(place))}`;

/** A link to this place with some changes. Any change but a turn of the page starts at the top. */
export const linkWith = (changes) => link({ ...here(), page: null, ...changes });

/** The address of the first of these terms' questions, from which the others' follow. */
export const questionsOf = ([term, ...next]) =>
  link({ term, view: "review", next: next.length ? next.join("\n") : null });

export function go(changes) {
  location.hash = linkWith(changes);
}

export function usePlace() {
  const [place, setPlace] = useState(here);
  useEffect(() => addEventListener("hashchange", () => setPlace(here())), []);
  return place;
}

/** The part of a place that says which stretch of time is shown. */
export const periodOf = ({ span, since, until, undated }) => given({ span, since, until, undated });
export const ALL_TIME = { span: null, since: null, until: null, undated: null };

/** Whether a call's fields choose among the posts of a period by anything but their sense. */
export const isNarrowed = ({ search, author, confidence_from, confidence_below }) =>
  Boolean(search || author || confidence_from || confidence_below);
