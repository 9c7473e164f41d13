import type { Usage } from "#proto/usage";

/** A Duration or a Timestamp. */
interface Time {
  seconds: bigint;
  nanos: number;
}

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (value: number | bigint) => whole.format(value);
export const compact = (value: number | bigint) => short.format(value);
export const plural = (value: number | bigint, noun: string) =>
  `${count(value)} ${noun}${Number(value) === 1 ? "" : "s"}`;

/** Never drops a digit before the point. */
export function score(value: number | undefined, digits = 6): string {
  if (value === undefined) return "–";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e12))
    return Number(value.toPrecision(digits)).toExponential();
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

export const signed = (value: number) => (value < 0 ? "−" : "+") + score(Math.abs(value), 3);

export const money = (usd: number) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

export function percent(part: number | bigint, all: number | bigint = 1): string {
  if (!all) return "–";
  const share = (100 * Number(part)) / Number(all);
  if (share > 0 && share < 1) return "<1%";
  return share > 99 && share < 100 ? ">99%" : `${Math.round(share)}%`;
}

export function duration(seconds: number): string {
  if (seconds > 0 && seconds < 1) return `${Math.ceil(seconds * 1000)} ms`;
  if (seconds < 59.5) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  const two = (total: number, per: number, large: string, small: string) =>
    `${Math.floor(total / per)} ${large}${total % per ? ` ${total % per} ${small}` : ""}`;
  if (seconds < 3599.5) return two(Math.round(seconds), 60, "min", "s");
  if (seconds < 48 * 3600) return two(Math.round(seconds / 60), 60, "h", "min");
  return two(Math.round(seconds / 3600), 24, "d", "h");
}

export function bytes(size: number | bigint): string {
  const value = Number(size);
  if (value < 1024) return `${value} B`;
  return value < 2 ** 20
    ? `${(value / 1024).toFixed(1)} KiB`
    : `${(value / 2 ** 20).toFixed(1)} MiB`;
}

export const secondsOf = (time?: Time) => (time ? Number(time.seconds) + time.nanos / 1e9 : 0);

const dates = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const date = (time?: Time) => (time ? dates.format(secondsOf(time) * 1000) : "");

export const tokensOf = (usage?: Usage) =>
  usage ? Number(usage.inputTokens + usage.outputTokens) : 0;

/** Empty when nothing was spent. */
export function spend(usage?: Usage): string {
  const tokens = tokensOf(usage);
  return joined(
    usage?.costUsd ? money(usage.costUsd) : "",
    tokens ? `${compact(tokens)} tokens` : "",
  );
}

export const joined = (...parts: (string | false | undefined)[]) =>
  parts.filter(Boolean).join(" · ");

/** An enum's value as `out of memory`. Empty when it is unset or unknown. */
export const word = (names: Record<number, string>, value: number) =>
  value ? (names[value] ?? "").toLowerCase().replaceAll("_", " ") : "";

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** The digits that tell these scores apart, from the usual 6 to 12. */
export function digitsFor(scores: (number | undefined)[]): number {
  const distinct = (digits: number) => new Set(scores.map((each) => score(each, digits))).size;
  const most = distinct(12);
  let digits = 6;
  while (distinct(digits) < most) digits++;
  return digits;
}
