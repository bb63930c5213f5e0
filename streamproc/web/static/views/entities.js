// The most mentioned entities, and the word cloud of a hashtag's or an author's profile.
import { useData } from "../data/api.js";
import { Chart } from "../charts/chart.js";
import { whole } from "../parts/format.js";
import { themed } from "../parts/palette.js";
import { link } from "../data/address.js";
import { Empty, Panel, Pending } from "../parts/parts.js";
import { cloud as CloudLayout, html, useMemo } from "../vendor/libraries.min.js";

const FONT = getComputedStyle(document.body).fontFamily;
const LONGEST_TITLE = 40;

export function Entities({ of }) {
  const { data, error } = useData("entities", {}, { seconds: 5 });
  return html`
    <div class="bar heading"><h1 tabindex="-1">Entities</h1></div>
    ${
      !data
        ? html`<${Pending} error=${error} />`
        : !data.mentions.length
          ? html`<${Empty} title="No entities yet"
              >They appear when a run has a knowledge base: give it --kb.<//
            >`
          : html`<div class="split ragged">
              <${Profiles} of=${of} offered=${[...data.hashtags, ...data.authors]} />
              <${Panel} title="Most mentioned" name="mentions">
                <${Chart}
                  name="ranking"
                  description=${data.mentions.map((pair) => pair.join(": ")).join(", ")}
                  option=${() => rankingOf(data.mentions)}
                  inputs=${[data]}
                />
              <//>
            </div>`
    }
  `;
}

function rankingOf(mentions) {
  const color = themed("ink");
  return {
    grid: { left: 0, right: 52, top: 0, bottom: 0 },
    xAxis: { show: false, max: "dataMax" },
    yAxis: {
      type: "category",
      inverse: true,
      data: mentions.map(([entity]) => entity),
      axisLine: { show: false },
      axisTick: { show: false },
      axisLabel: { color, interval: 0, width: 150, overflow: "truncate" },
    },
    series: {
      type: "bar",
      silent: true,
      barMaxWidth: 14,
      data: mentions.map(([, count]) => count),
      itemStyle: { color: themed("accent"), borderRadius: 2 },
      label: { show: true, position: "right", color, formatter: ({ value }) => whole(value) },
    },
  };
}

function Profiles({ of, offered }) {
  const shown = of || offered[0];
  function show(event) {
    event.preventDefault();
    location.hash = link({ entities: event.target.elements.of.value });
  }
  const tools = html`
    <form class="tools" onSubmit=${show}>
      <input name="of" required aria-label="Hashtag or author" placeholder="#hashtag or @author" />
      <button>Show</button>
    </form>
  `;
  return html`
    <${Panel}
      title=${shown ? `Entities seen with ${shown}` : "Profile"}
      name="profile"
      tools=${tools}
    >
      <div class="chips">
        ${offered.map(
          (key) =>
            html`<a
              key=${key}
              href=${link({ entities: key })}
              aria-current=${key === shown}
              dir="auto"
              >${key}</a
            >`,
        )}
      </div>
      ${
        shown
          ? html`<${Profile} key=${shown} of=${shown} />`
          : html`<${Empty} title="No profiles yet"
              >They come from posts with hashtags or authors.<//
            >`
      }
    <//>
  `;
}

function Profile({ of }) {
  const { data, error } = useData("profile", { of }, { seconds: 10 });
  const words = useMemo(() => data && cloudOf(data.entities), [data]);
  if (!data) return html`<${Pending} error=${error} />`;
  if (!words.placed.length)
    return html`<${Empty} title="No entity has been seen with ${data.of}" />`;
  const [from, to] = words.bounds;
  const [width, height] = [Math.max(to.x - from.x + 20, 340), Math.max(to.y - from.y + 20, 240)];
  const box = [(from.x + to.x - width) / 2, (from.y + to.y - height) / 2, width, height];
  return html`
    <svg class="cloud" viewBox=${box.join(" ")} role="group" aria-label="Entities of ${data.of}">
      ${words.placed.map(
        ({ text, x, y, size, datum }) => html`
          <text
            x=${x}
            y=${y}
            font-size=${size}
            class=${datum > 0.66 ? "strong" : datum < 0.33 ? "weak" : ""}
            >${text}</text
          >
        `,
      )}
    </svg>
  `;
}

/** `entities` are titles with weights, the heaviest first. The lightest may find no room. */
function cloudOf(entities) {
  const [width, height, largest] = innerWidth < 700 ? [360, 520, 32] : [860, 520, 48];
  const layout = new CloudLayout().size([width, height]).overflow(false);
  layout.random(() => 0.5); // so that the same profile always looks the same
  const [most, least] = [entities[0]?.[1], entities.at(-1)?.[1]];
  const placed = entities.flatMap(([title, weight]) => {
    const datum = most > least ? Math.sqrt((weight - least) / (most - least)) : 0.5;
    const text = title.length > LONGEST_TITLE ? `${title.slice(0, LONGEST_TITLE)}…` : title;
    const size = Math.round(
      Math.min(14 + (largest - 14) * datum ** 1.5, (1.3 * width) / text.length),
    );
    const sprite = layout.getSprite(text, {
      size,
      datum,
      font: FONT,
      weight: 600,
      padding: 4,
      rotate: 0,
    });
    return (sprite && layout.place(sprite)) ?? [];
  });
  return { placed, bounds: layout.bounds() };
}
