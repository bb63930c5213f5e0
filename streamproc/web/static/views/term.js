// The frame around one term's views: its figures, the period, and the tabs.
import { useAnswers } from "../corrections/answers.js";
import { Standing } from "../corrections/relabel.js";
import { link, periodOf } from "../data/address.js";
import { useData } from "../data/api.js";
import { report } from "../data/report.js";
import { looksOf } from "../parts/palette.js";
import { Figures, Pending } from "../parts/parts.js";
import { PeriodChoice } from "../parts/period.js";
import { html } from "../vendor/libraries.min.js";
import { Audit } from "./audit/audit.js";
import { History } from "./history.js";
import { termFigures } from "./overview.js";
import { Posts } from "./posts.js";
import { Review } from "./review/review.js";
import { Senses } from "./senses.js";

const TABS = {
  senses: ["Senses", Senses],
  posts: ["Posts", Posts],
  ...(!report && {
    review: ["Review", Review],
    audit: ["Audit", Audit],
    history: ["History", History],
  }),
};

export function Term({ place, stream }) {
  const { term } = place;
  const period = periodOf(place);
  const {
    data: summary,
    error,
    askedAt,
    stale,
  } = useData("term", { term, ...period }, { seconds: 2 });
  const answers = useAnswers(summary, askedAt);
  const view = Object.hasOwn(TABS, place.view) ? place.view : "senses";
  const modelAge = summary?.fitted_at ? Date.now() / 1000 - summary.fitted_at : null;
  const frozen = summary?.corrections?.frozen && ["Refits", "Frozen"];
  return html`
    <div class="bar heading">
      <h1 tabindex="-1" dir="auto">${term}</h1>
      ${summary && html`<${Figures} busy=${stale} figures=${[...termFigures(summary.labels, modelAge), frozen]} />`}
      <${PeriodChoice} place=${place} />
    </div>
    ${
      summary
        ? html`
            <div class="bar ruled">
              <nav class="tabs" aria-label="Views of ${term}">
                ${Object.entries(TABS).map(
                  ([each, [title]]) =>
                    html`<a
                      href=${link({ term, view: each, ...period })}
                      aria-current=${each === view}
                      >${title}</a
                    >`,
                )}
              </nav>
              <${Standing} term=${summary.term} archive=${summary.archive} stream=${stream} />
            </div>
            <${TABS[view][1]}
              summary=${summary}
              looks=${looksOf(summary.senses)}
              answers=${answers}
              place=${place}
              stream=${stream}
              stale=${stale}
            />
          `
        : html`<${Pending} error=${error} />`
    }
  `;
}
