export interface Tip {
  x: number;
  y: number;
  text: string;
}

/** Above a point of its positioned parent, which is `width` wide. It never leaves that. */
export function Tooltip({ tip, width }: { tip: Tip | undefined; width: number }) {
  if (!tip) return null;
  const transform = `translate(${(-100 * tip.x) / width}%, -100%)`;
  return (
    <div class="tooltip" style={{ left: tip.x, top: tip.y - 10, transform }}>
      {tip.text}
    </div>
  );
}
