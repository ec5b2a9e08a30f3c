import { counted, formatCount } from "./words";

// The words for what an action will do and has done. Previews, receipts and audit rows all come from here.

const VERBS = {
  kill: "killed",
  cancel: "cancelled",
  hold: "held",
  release: "released",
  rerun: "reran",
  retry: "retried",
  "give up": "gave up",
  "kill and roll back": "killed and rolled back",
  "stop reporting": "stopped reporting",
  spread: "spread",
};

export type Verb = keyof typeof VERBS;

export type Effect = readonly [verb: Verb, count: number, noun: string];

function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Leaves out the effects on nothing, adds up those that are alike, and says a verb once for its neighbours. */
function describe(effects: readonly Effect[], word: (verb: Verb) => string): string {
  const sums = new Map<string, Effect>();
  for (const [verb, count, noun] of effects)
    if (count > 0) sums.set(verb + noun, [verb, count + (sums.get(verb + noun)?.[1] ?? 0), noun]);
  const clauses = [...sums.values()].map(([verb, count, noun], index, all) => {
    const rows = counted(count, noun);
    return all[index - 1]?.[0] === verb ? rows : `${word(verb)} ${rows}`;
  });
  return capitalised(new Intl.ListFormat("en-GB").format(clauses));
}

/** "Kill 8 running jobs and cancel 12 triggers", or "" if nothing is touched. */
export function willDo(effects: readonly Effect[]): string {
  return describe(effects, (verb) => verb);
}

/** "Killed 8 jobs and cancelled 12 triggers", or "". */
export function hasDone(effects: readonly Effect[]): string {
  return describe(effects, (verb) => VERBS[verb]);
}

/** Joins those that apply, each with its capital and its full stop. */
export function sentences(...texts: (string | false | undefined)[]): string {
  return texts.flatMap((text) => (text ? capitalised(text).replace(/\.?$/, ".") : [])).join(" ");
}

/** For rows that an action did not touch, since they were not in its plan. */
export function cameLater(count: number, fate = "left alone"): string {
  const more = `${formatCount(count)} more`;
  return count > 0 ? `${more} came after the preview, and ${count === 1 ? "is" : "are"} ${fate}` : "";
}
