// Places the keyword graph: each sense has a region of its own, and no two keywords overlap.
import { sum } from "../parts/format.js";
import {
  forceCollide,
  forceLink,
  forceManyBody,
  forceSimulation,
  forceX,
  forceY,
} from "../vendor/libraries.min.js";

const ROOM = 17; // a keyword's share of the plane is a circle of about this radius

/**
 * The keywords with an `x` and a `y`, in a plane `aspect` times as wide as high. Those that were
 * in `before` start where they were, so that a refit does not shuffle the picture.
 */
export function layOut({ keywords, edges }, aspect, before) {
  const regions = regionsOf(keywords, aspect);
  const known = new Map(before.map((node) => [node.keyword, node]));
  const nodes = keywords.map((each, at) => {
    const { x, y } = regions.get(each.sense);
    const old = known.get(each.keyword);
    const start =
      old?.sense === each.sense ? old : { x: x + Math.cos(at) * 30, y: y + Math.sin(at) * 30 };
    return { ...each, x: start.x, y: start.y };
  });
  const pull = ({ source, target }) =>
    source.topic === target.topic ? 0.12 : source.sense === target.sense ? 0.04 : 0.002;
  const links = edges.map(([source, target]) => ({ source, target }));
  forceSimulation(nodes)
    .force(
      "edges",
      forceLink(links)
        .distance(2 * ROOM)
        .strength(pull),
    )
    .force(
      "spread",
      forceManyBody()
        .strength(-45)
        .distanceMax(9 * ROOM),
    )
    .force(
      "apart",
      forceCollide((node) => ROOM * (0.7 + 1.1 * prominence(node))),
    )
    .force("x", forceX((node) => regions.get(node.sense).x).strength(0.09 / Math.sqrt(aspect)))
    .force("y", forceY((node) => regions.get(node.sense).y).strength(0.09 * Math.sqrt(aspect)))
    .alphaDecay(0.035)
    .stop()
    .tick(160);
  return nodes;
}

/** From 1 for a sense's first keyword down towards 0. */
export const prominence = ({ rank }) => (rank === null ? 0 : 1 / Math.sqrt(1 + rank / 1.5));

/** Packs a circle for each sense, and stretches the packing to the plane's shape. */
function regionsOf(keywords, aspect) {
  const groups = [...Map.groupBy(keywords, (each) => each.sense)];
  groups.sort(([one], [other]) => String(one).localeCompare(other, "en", { numeric: true }));
  const reach = ROOM * Math.sqrt(sum(groups.map(([, own]) => own.length)));
  const regions = groups.map(([sense, own], at) => {
    const angle = Math.PI * (1 + (2 * at) / groups.length) + (aspect < 1 ? Math.PI / 2 : 0);
    const radius = ROOM * (1.1 * Math.sqrt(own.length) + 1.5);
    return { sense, radius, x: reach * Math.cos(angle), y: reach * Math.sin(angle) };
  });
  forceSimulation(regions)
    .force("apart", forceCollide((region) => region.radius).iterations(3))
    .force("x", forceX().strength(0.05))
    .force("y", forceY().strength(0.05))
    .stop()
    .tick(200);
  const stretch = aspect ** 0.4;
  return new Map(regions.map(({ sense, x, y }) => [sense, { x: x * stretch, y: y / stretch }]));
}
