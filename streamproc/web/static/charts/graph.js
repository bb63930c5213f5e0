// The keyword graph, coloured by sense. Labels that would collide give way until you zoom in.
import { useData } from "../data/api.js";
import { Chart, tooltip } from "./chart.js";
import { layOut, prominence } from "./layout.js";
import { themed, UNSURE } from "../parts/palette.js";
import { Empty, Panel, Pending, SenseFilter, SenseName } from "../parts/parts.js";
import { html, useRef, useState } from "../vendor/libraries.min.js";

const NO_SENSE = { ...UNSURE, name: "no sense" };
const INERT = { tooltip: { show: false }, emphasis: { disabled: true } };
const BOX = { left: 36, right: 36, top: 14, bottom: 28 };
const ZOOM_STEP = 1.6;
const MOST_ZOOM = 4; // steps
const PAN = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

export function KeywordGraph({ summary, looks, onKeyword }) {
  const { data, error } = useData(
    "graph",
    { term: summary.term },
    { seconds: 10, version: summary.model },
  );
  const [wanted, choose] = useState(null);
  const [zoom, setZoom] = useState(0);
  const chart = useRef();
  const placed = useRef({ nodes: [] });
  const chosen = looks.has(wanted) ? wanted : null;
  const senses = summary.senses.map(({ id }) => looks.get(id));

  function option(width, height) {
    const aspect = Math.round((4 * width) / height) / 4 || 1;
    if (placed.current.data !== data || placed.current.aspect !== aspect) {
      placed.current = { data, aspect, nodes: layOut(data, aspect, placed.current.nodes) };
    }
    return optionFor(placed.current.nodes, data.edges, looks, chosen, zoom, width, height);
  }

  function pan(event) {
    if (!zoom || !PAN[event.key]) return;
    const [dx, dy] = PAN[event.key];
    chart.current.dispatchAction({ type: "graphRoam", seriesIndex: 0, dx, dy });
    event.preventDefault();
  }

  const tools = html`
    <div class="tools" onKeyDown=${pan}>
      <small
        >${zoom ? "Drag, or use the arrow keys" : data && `${data.keywords.length} keywords`}</small
      >
      <button aria-label="Zoom out" onClick=${() => setZoom(Math.max(zoom - 1, 0))}>−</button>
      <button aria-label="Zoom in" onClick=${() => setZoom(Math.min(zoom + 1, MOST_ZOOM))}>
        +
      </button>
    </div>
  `;
  return html`
    <${Panel} title="Keyword graph" name="keywords" tools=${tools}>
      <${SenseFilter} looks=${senses} chosen=${chosen} onChoose=${choose} />
      ${
        !data
          ? html`<${Pending} error=${error} />`
          : !data.keywords.length
            ? html`<${Empty} title="No keywords yet" />`
            : html`<${Chart}
                name="graph"
                description="Keywords, joined where they go together. Each sense below lists its own."
                chart=${chart}
                option=${option}
                inputs=${[data, chosen, zoom, JSON.stringify(senses)]}
                onClick=${({ dataType, data }) => dataType === "node" && onKeyword?.(data.about)}
              />`
      }
    <//>
  `;
}

function fitted(values, length) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return values.map((value) => (length * (value - least)) / (most - least || 1));
}

function optionFor(nodes, edges, looks, chosen, zoom, width, height) {
  const lookOf = (node) => looks.get(node.sense) ?? NO_SENSE;
  const shown = (node) => !chosen || node.sense === chosen;
  const scale = Math.min(1.15, Math.max(0.62, Math.sqrt((width * height) / nodes.length) / 36));
  const [surface, neutral] = [themed("surface"), themed("volume")];
  // ECharts would squash the symbols along with the layout, so that is fitted to the box here.
  const x = fitted(
    nodes.map((node) => node.x),
    width - BOX.left - BOX.right,
  );
  const y = fitted(
    nodes.map((node) => node.y),
    height - BOX.top - BOX.bottom,
  );
  const points = nodes.map((node, at) => ({
    id: `${at}`,
    about: node,
    x: x[at],
    y: y[at],
    symbol: lookOf(node).shape,
    symbolSize: scale * (6 + 17 * prominence(node)),
    itemStyle: { color: lookOf(node).colour, opacity: shown(node) ? 1 : 0.12 },
    label: {
      show: shown(node),
      fontSize: Math.round(10.5 + 7 * scale * prominence(node) ** 1.5),
      fontWeight: prominence(node) > 0.5 ? 600 : 400,
    },
  }));
  const links = edges.map(([one, other]) => {
    const [source, target] = [nodes[one], nodes[other]];
    const within = source.sense === target.sense;
    const opacity = !(shown(source) && shown(target)) ? 0.03 : within ? 0.3 : 0.16;
    const color = within ? lookOf(source).colour : neutral;
    return { source: `${one}`, target: `${other}`, lineStyle: { color, opacity }, ...INERT };
  });
  return {
    tooltip: tooltip(
      "item",
      ({ data: { about } }) => html`
        <strong dir="auto">${about.keyword}</strong>
        <div><${SenseName} look=${lookOf(about)} /></div>
      `,
    ),
    series: [
      {
        id: "keywords",
        type: "graph",
        data: points,
        links,
        ...BOX,
        // Unzoomed, the wheel and a finger scroll the page as usual.
        roam: zoom ? "move" : false,
        roamTrigger: "global",
        zoom: ZOOM_STEP ** zoom,
        ...(zoom ? {} : { center: ["50%", "50%"] }),
        nodeScaleRatio: 0.15,
        itemStyle: { borderColor: surface, borderWidth: 1 },
        label: {
          position: "bottom",
          distance: 1,
          color: themed("ink"),
          textBorderColor: surface,
          textBorderWidth: 3,
          width: 160,
          overflow: "truncate",
          formatter: ({ data }) => data.about.keyword,
        },
        labelLayout: { hideOverlap: true },
        emphasis: { scale: 1.3, label: { show: true } },
      },
    ],
  };
}
