// The queue of posts to ask about.
import { useData } from "../../data/api.js";
import { useEffect, useRef, useState } from "../../vendor/libraries.min.js";

// Rounds are short, since later questions build on earlier answers.
const [QUESTIONS, FEWEST_LEFT, MOST_QUESTIONS] = [5, 1, 100];

const onlyAnswers = (sent) => sent?.edits?.every(({ action }) => action === "answer");

/** The next question. More are fetched before they run out, and the one on show never changes. */
export function useQuestions({ term, model, posts: arrived }, answers) {
  const [skipped, setSkipped] = useState([]);
  const [round, setRound] = useState({ number: 0, count: QUESTIONS });
  const [returned, setReturned] = useState([]);
  const shown = useRef();
  const query = { term, count: round.count };
  const state = useData("questions", query, { version: round.number, ignores: onlyAnswers });
  const isOpen = ({ id }) => !answers.has(id) && !skipped.includes(id);
  const { posts = [], marks } = state.data ?? {};
  const fetched = posts.map((post) => ({ ...post, marks: marks[post.id] }));
  const left = fetched.filter(isOpen);
  shown.current = [...returned, shown.current, ...left].find((post) => post && isOpen(post));

  function again() {
    const unsaved = [...answers.values()].filter(({ unsaved }) => unsaved).length;
    const count = Math.min(QUESTIONS + skipped.length + unsaved, MOST_QUESTIONS);
    setRound({ number: round.number + 1, count });
  }
  const runningOut = left.length <= FEWEST_LEFT && left.length < fetched.length;
  useEffect(() => void (runningOut && !state.stale && again()), [runningOut, left.length]);
  useEffect(() => void (state.data && !shown.current && again()), [model, arrived > 0]);
  return {
    question: shown.current,
    state,
    again,
    skip: () => setSkipped([...skipped, shown.current.id]),
    bringBack: (post) => setReturned([post, ...returned]),
  };
}
