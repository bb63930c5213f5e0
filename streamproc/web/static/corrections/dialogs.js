// A small form for each correction. All take the term's `summary` and its senses' `looks`.
import { questionsOf } from "../data/address.js";
import { change } from "../data/api.js";
import { Check, Dialog, Field } from "../parts/dialog.js";
import { topicTitle } from "../parts/format.js";
import { html, useState } from "../vendor/libraries.min.js";
import { answerEdit } from "./answers.js";
import { correct } from "./correct.js";
import { PastChoice, pastOf } from "./past.js";
import { CorrectionDialog } from "./preview.js";

const LONGEST_NAME = 100;

/** What the user has said of a sense. */
export const saidOf = ({ corrections }, { id }) =>
  corrections.senses?.find((each) => each.id === id) ?? {};

/** A few answers do more for a described meaning than anything else, so its questions come next. */
const askAbout = ({ term }) => (location.hash = questionsOf([term]));

const NameField = (input) => html`<${Field} maxlength=${LONGEST_NAME} ...${input} />`;

/** Gives the form a `sense`: the id of one of the term's, or a new name if `orNew`. */
function SenseChoice({ title, summary, looks, except, first, orNew }) {
  const offered = summary.senses.filter(({ id }) => id !== except);
  const [chosen, choose] = useState(first ?? offered[0]?.id ?? "");
  return html`
    <label>
      ${title}
      <select name="sense" value=${chosen} onInput=${(event) => choose(event.target.value)}>
        ${offered.map(({ id }) => html`<option key=${id} value=${id}>${looks.get(id).name}</option>`)}
        ${orNew && html`<option value="">A new sense…</option>`}
      </select>
    </label>
    ${!chosen && html`<${NameField} title="Its name" name="sense" />`}
  `;
}

export function NameDialog({ sense, ...shared }) {
  function edits(form) {
    const [name, description] = [form.name || null, form.description || null];
    const naming = { action: "name", sense: sense.id, name };
    if (description === sense.description) return [naming];
    const describing = { action: "describe", sense: name ?? sense.id, description };
    return name ? [naming, describing] : [describing, naming];
  }
  return html`
    <${CorrectionDialog}
      ...${shared}
      title="Name this sense"
      action="Save name"
      edits=${edits}
      onDone=${({ description }) => description && !sense.description && askAbout(shared.summary)}
      direct
    >
      <${NameField}
        title="Name"
        name="name"
        placeholder=${sense.named ? "" : sense.name}
        defaultValue=${sense.named ? sense.name : ""}
        required=${!sense.named}
      />
      <${Field}
        title="What it means"
        name="description"
        defaultValue=${sense.description ?? ""}
        optional
      />
      <p>
        Labels carry the name from now on. Another sense's name merges this one into it.
        ${sense.named && " Leave both empty to clear the name."}
      </p>
    <//>
  `;
}

export const MeaningDialog = (shared) => html`
  <${CorrectionDialog}
    ...${shared}
    title="Describe a meaning of “${shared.summary.term}”"
    action="Add meaning"
    edits=${(form) => [{ action: "describe", ...form }]}
    onDone=${() => askAbout(shared.summary)}
  >
    <${NameField} title="Name" name="sense" placeholder="restaurant" />
    <${Field} title="What it means" name="description" placeholder="the sandwich chain" />
  <//>
`;

export const MergeDialog = ({ sense, ...shared }) => html`
  <${CorrectionDialog}
    ...${shared}
    title="Merge “${sense.name}”"
    action="Merge"
    edits=${(form) => [{ action: "merge", senses: [sense.id], into: form.sense }]}
  >
    <${SenseChoice} ...${shared} title="With" except=${sense.id} />
  <//>
`;

export const MoveDialog = ({ sense, topic, ...shared }) => html`
  <${CorrectionDialog}
    ...${shared}
    title="Move “${topicTitle(topic, 3)}”"
    action="Move"
    edits=${(form) => [{ action: "move", topic: topic.id, ...form }]}
  >
    <${SenseChoice} ...${shared} title="To" except=${sense.id} orNew />
  <//>
`;

export function PinDialog({ first, phrase, ...shared }) {
  const [exclude, setExclude] = useState(false);
  const [action, verb] = exclude ? ["exclude", "Exclude"] : ["pin", "Pin"];
  return html`
    <${CorrectionDialog}
      ...${shared}
      title="${verb} a phrase"
      action=${verb}
      edits=${({ phrase, sense, match_case }) => [{ action, phrase, sense, match_case: Boolean(match_case) }]}
    >
      <${Field} title="Every post with the phrase" name="phrase" defaultValue=${phrase} />
      <${SenseChoice}
        ...${shared}
        title=${exclude ? "is kept out of" : "has the sense"}
        first=${first}
        orNew
      />
      <${Check} title="Only with these capitals" name="match_case" />
      <${Check}
        title="Keep such posts out of the sense instead"
        name="exclude"
        onInput=${(event) => setExclude(event.target.checked)}
      />
    <//>
  `;
}

/** The name of another sense merges the two, which is previewed like any merge. */
export function RouteDialog({ sense, ...shared }) {
  const { route } = saidOf(shared.summary, sense);
  function edits({ name, to, with_unsure }) {
    const naming = name ? [{ action: "name", sense: sense.id, name }] : [];
    const routing = { action: "send", sense: sense.id, to: to ? to.trim() : null };
    return [...naming, { ...routing, with_unsure: Boolean(with_unsure) }];
  }
  return html`
    <${CorrectionDialog}
      ...${shared}
      title="Route “${sense.name}”"
      action="Save route"
      edits=${edits}
      direct
    >
      ${!sense.named && html`<${NameField} title="First, a name for the sense" name="name" />`}
      <${Field} title="Send its labels to" name="to" defaultValue=${route?.to} required=${!route} />
      <${Check}
        title="Send unsure posts there too"
        name="with_unsure"
        defaultChecked=${route?.with_unsure}
      />
      <p>
        New labels also go to this Kafka topic or, in an embedded run, to a file of this name in the
        state folder's “routes”. ${route && " Leave it empty to end the route."}
      </p>
    <//>
  `;
}

export function NewSenseDialog({ summary, post, onAnswered }) {
  async function submit({ name }) {
    await correct(summary.term, [answerEdit(post, name)]);
    onAnswered?.();
  }
  return html`
    <${Dialog} title="Another meaning" action="Answer" onSubmit=${submit}>
      <${NameField} title="Its name" name="name" />
    <//>
  `;
}

export function AliasDialog({ summary: { term }, stream, alias }) {
  async function submit(form) {
    await correct(term, [{ action: "alias", alias: form.alias }]);
    if (form.past) await change("terms", { add: [term], ...pastOf(form) });
  }
  return html`
    <${Dialog} title="Another spelling of “${term}”" action="Add" onSubmit=${submit}>
      <${Field} title="Spelling" name="alias" defaultValue=${alias} />
      <p>Posts that hold it are labelled as if they held the term.</p>
      <${PastChoice} stream=${stream} />
    <//>
  `;
}

export const MuteDialog = ({ author, ...shared }) => html`
  <${CorrectionDialog}
    ...${shared}
    title="Mute an author"
    action="Mute"
    edits=${(form) => [{ action: "mute", ...form }]}
  >
    <${Field} title="Author" name="author" defaultValue=${author} />
    <p>Their posts become unsure, and stay out of routes and of learning.</p>
  <//>
`;
