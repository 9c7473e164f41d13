export const SHADES = 7;

/** The theme's colours, for a canvas. */
export function palette() {
  const style = getComputedStyle(document.documentElement);
  const read = (name: string) => style.getPropertyValue(`--${name}`).trim();
  return {
    text: read("text"),
    muted: read("muted"),
    line: read("line"),
    edge: read("edge"),
    surface: read("surface"),
    accent: read("accent"),
    winner: read("winner"),
    failed: read("failed"),
    font: read("font"),
    /** From the worst scores to the best. */
    shades: Array.from({ length: SHADES }, (_, index) => read(`shade-${index}`)),
  };
}

export type Palette = ReturnType<typeof palette>;

/** Shades go by rank among the distinct scores, so that neither outliers nor ties use up the scale. */
export function shading(scores: ArrayLike<number>, sign: number) {
  const sorted = new Float64Array(scores).map((each) => sign * each).sort();
  const distinct = sorted.filter((each, index) => each !== sorted[index - 1]);
  const bounds = Array.from(
    { length: SHADES - 1 },
    (_, index) => distinct[Math.ceil(((index + 1) / SHADES) * (distinct.length - 1))]!,
  );
  return {
    worst: distinct.length ? sign * distinct[0]! : undefined,
    best: distinct.length ? sign * distinct.at(-1)! : undefined,
    shadeOf: (score: number) => {
      let shade = 0;
      while (shade < bounds.length && sign * score >= bounds[shade]!) shade++;
      return shade;
    },
  };
}

export function disc(context: CanvasRenderingContext2D, x: number, y: number, radius: number) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}
