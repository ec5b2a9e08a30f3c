import { DEFAULT_LOOK_BACK, type RangeJobsQuery } from "@/lib/features/look-back/model/api";
import { parseDuration } from "@/lib/model/duration";
import { parseAsString, useQueryStates } from "nuqs";
import { url } from "../api/url";
import type { LookBackScope } from "../charts/use-look-back";
import { serverNow } from "../ui";

const KEYS = {
  from: parseAsString,
  to: parseAsString,
  range: parseAsString,
  queue: parseAsString,
  task: parseAsString,
  sort: parseAsString,
};
type State = Record<keyof typeof KEYS, string | null>;

/** The range that is on the page, in whole steps. */
export interface ShownRange {
  from: string;
  to: string;
}

interface Range {
  range: Pick<State, "from" | "to" | "range">;
  scope: LookBackScope;
  /** Long and past ranges change little, and are refetched less often. */
  everyMs: number;
  set: (changes: Partial<State>) => void;
  /** This view with one task's trend open. */
  trendUrl: (task: string) => string;
  /** Leads to the jobs that ran in the range, wherever they are by then. */
  jobsUrl: (shown: ShownRange, filter: Partial<Pick<RangeJobsQuery, "task" | "rule" | "about">>) => string;
}

/** The view's state, all of which is in the URL. */
export function useRange(): Range {
  const [state, set] = useQueryStates(KEYS, { history: "push" });
  const { from, to, queue, task, sort } = state;
  const range = from ? null : (state.range ?? DEFAULT_LOOK_BACK);
  const end = to ? Date.parse(to) : serverNow();
  const lengthMs = from ? end - Date.parse(from) : (parseDuration(range) ?? 0);
  return {
    range: { from, to, range },
    scope: { queue, task, sort },
    everyMs: lengthMs > 86_400_000 || end < serverNow() - 60_000 ? 60_000 : 5000,
    set: (changes) => void set(changes),
    trendUrl: (name) => url("/look-back", { query: { ...state, task: name } }),
    jobsUrl: (shown, filter) =>
      url("/look-back/jobs", { query: { ...filter, queue, from: shown.from, to: shown.to } }),
  };
}
