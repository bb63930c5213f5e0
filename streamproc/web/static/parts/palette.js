// How each sense looks. The colours are Okabe and Ito's for colour-blind readers, with purple for
// their black. Each goes with a shape, and with stripes once the colours have run out.
const COLOURS = "#0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #7520a8 #f0e442".split(" ");
const SHAPES = ["circle", "rect", "triangle", "diamond"];

export const UNSURE = { id: "unsure", name: "unsure", colour: "#c8cdd5", shape: "circle" };
// The answer for a post that has none of the named meanings.
export const OTHER = { id: "other", name: "something else", colour: "#8a93a0", shape: "diamond" };
const RETIRED = { id: "retired", name: "retired senses", colour: "#5f6875", shape: "rect" };

export function styleAt(place) {
  const round = Math.floor(place / COLOURS.length);
  const shape = SHAPES[(place + round) % SHAPES.length];
  return { colour: COLOURS[place % COLOURS.length], shape, round };
}

/**
 * A map from sense id to look. The id's number picks the look, so it outlasts other senses, and
 * where two want one look, a named sense has it.
 */
export function looksOf(senses) {
  const room = COLOURS.length * Math.ceil(senses.length / COLOURS.length);
  const number = ({ id }) => Number(id.split("-").at(-1));
  const taken = new Set();
  const looks = [...senses]
    .sort((one, other) => other.named - one.named || number(one) - number(other))
    .map((sense) => {
      let place = (number(sense) + room - 1) % room;
      while (taken.has(place)) place = (place + 1) % room;
      taken.add(place);
      return { id: sense.id, name: distinctName(sense, senses), ...styleAt(place) };
    });
  return new Map([...looks, OTHER, RETIRED, UNSURE].map((look) => [look.id, look]));
}

/** The learner can give two senses one name. */
export function distinctName({ id, name }, senses) {
  return senses.some((other) => other.name === name && other.id !== id) ? `${name} (${id})` : name;
}

export const themed = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
