// What set a period apart from the time before it: its words and phrases, and typical posts.
import { link } from "../data/address.js";
import { useData } from "../data/api.js";
import { report } from "../data/report.js";
import { counted, percent, whole } from "../parts/format.js";
import { Panel, Pending } from "../parts/parts.js";
import { LabelledPost } from "../parts/post.js";
import { html } from "../vendor/libraries.min.js";

const TYPICAL = 4;

/** Only a period with a start has a time before it that is as long. */
export const canAskWhy = ({ span, since }) => !report && Boolean(span || since);

/** `query` says which posts are meant, and `place` is the address of those posts. */
export function Why({ query, place, summary, looks }) {
  const revision = summary.archive?.revision;
  const { data, error, waiting } = useData("why", query, { seconds: 5, revision });
  const rose = data && data.posts > 1.5 * data.before;
  const volumes =
    data &&
    `${counted(data.posts, "post")}, against ${whole(data.before)} in the equally long time before`;
  const narrowed = ({ search }) => (place.search ? `(${place.search}) ${search}` : search);
  return html`
    <${Panel}
      title=${rose ? "Why it rose" : "What set it apart"}
      name="why"
      busy=${waiting}
      tools=${html`<small>${volumes}</small>`}
    >
      ${
        !data
          ? html`<${Pending} error=${error} />`
          : !data.words.length
            ? html`<small>No word stands out from the time before.</small>`
            : html`<div class="reasons">
                <ul class="legend" aria-label="Words that stand out">
                  <li class="caption"><small>Share of posts, before and now</small></li>
                  ${data.words.map((word) => html`<${Word} ...${word} href=${link({ ...place, view: "posts", page: null, search: narrowed(word) })} />`)}
                </ul>
                <div class="stack" role="group" aria-label="Typical posts">
                  ${data.typical.slice(0, TYPICAL).map((label) => html`<${LabelledPost} key=${label.id} label=${label} looks=${looks} />`)}
                </div>
              </div>`
      }
    <//>
  `;
}

const Word = ({ text, share, share_before, href }) => html`
  <li>
    <a
      href=${href}
      title="In ${percent(share)} of these posts, and in ${percent(share_before)} of those before"
    >
      <bdi>${text}</bdi> <small>${percent(share_before)} →</small> <b>${percent(share)}</b>
    </a>
  </li>
`;
