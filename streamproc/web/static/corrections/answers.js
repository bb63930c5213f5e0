// Answers show at once and are saved behind the page, since the model learns from each for a moment.
import { change } from "../data/api.js";
import { complain } from "../parts/notice.js";
import { OTHER } from "../parts/palette.js";
import { useEvent } from "../parts/parts.js";
import { useState } from "../vendor/libraries.min.js";
import { correct } from "./correct.js";

const RETRY_AFTER = 2000;
const updates = new EventTarget();
// This page's answers, oldest first. Each gets a `savedAt` once the server has it.
let given = [];
let saving = false;

const unsaved = () => given.filter(({ savedAt }) => !savedAt);
addEventListener("beforeunload", (event) => unsaved().length && event.preventDefault());

/** The post that a label is of. */
export function postOf({ id, text, attached, author, author_id, time, lang, url }) {
  return { id, text, attached, author, author_id, time, lang, url };
}

export const answerEdit = (post, sense) => ({ action: "answer", post: postOf(post), sense });

/** A `sense` of null takes the answer back. Unless it is `quiet`, a notice says what it did. */
export function answer(term, post, sense, quiet) {
  given.push({ term, post, sense, quiet });
  updates.dispatchEvent(new Event("update"));
  save();
}

/** Sends together all that have been given while the last call was under way. */
async function save() {
  const [first] = unsaved();
  if (saving || !first) return;
  saving = true;
  const { term, quiet } = first;
  const batch = first.alone ? [first] : unsaved().filter((each) => each.term === term);
  const edits = batch.map(({ post, sense }) => answerEdit(post, sense));
  try {
    if (quiet) await change("correct", { term, edits });
    else await correct(term, edits);
    for (const each of batch) each.savedAt = performance.now();
  } catch (error) {
    if (error.passing) await new Promise((resume) => setTimeout(resume, RETRY_AFTER));
    // One answer that is refused, as when its sense has just gone, must not take others with it.
    else if (batch.length > 1) for (const each of batch) each.alone = true;
    else {
      given = given.filter((each) => !batch.includes(each));
      complain(error);
    }
  }
  saving = false;
  updates.dispatchEvent(new Event("update"));
  save();
}

/**
 * A map from post id to `sense` and `by`: the summary's answers, under those given here since it
 * was asked for. These also have their `post`, and `unsaved` while the server lacks them.
 */
export function useAnswers(summary, askedAt) {
  const [, redraw] = useState();
  useEvent(updates, "update", redraw);
  const { senses = [], others = [], teacher_answers } = summary?.corrections ?? {};
  const teachers = new Set(teacher_answers);
  const answers = new Map();
  for (const { id: sense, answers: posts = [] } of [...senses, { ...OTHER, answers: others }]) {
    for (const id of posts) answers.set(id, { sense, by: teachers.has(id) ? "teacher" : "user" });
  }
  for (const { term, post, sense, savedAt } of given) {
    if (term !== summary?.term || savedAt < askedAt) continue;
    answers.delete(post.id);
    if (sense) answers.set(post.id, { sense, by: "user", post, unsaved: !savedAt });
  }
  return answers;
}
