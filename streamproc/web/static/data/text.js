// A post's own text and what is attached to it, joined as the server joins them for its marks.
export const APART = " | ";

/** Each part with its kind, which is null for the post's own text. */
export const partsOf = ({ text, attached }) => [
  ...(text || !attached ? [[null, text]] : []),
  ...Object.entries(attached ?? {}),
];

export const wholeText = (post) =>
  partsOf(post)
    .map(([, text]) => text)
    .join(APART);
