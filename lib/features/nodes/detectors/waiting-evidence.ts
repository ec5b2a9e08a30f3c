import type { BacklogSummary } from "../../../engine/store";
import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { counted, listed } from "../../../model/text/words";
import type { Evidence, Fact } from "../../findings/model/api";
import type { LaneName } from "./waiting-lanes";

type Waiting = Pick<BacklogSummary, "waiting" | "capped" | "oldestAgeMs">;

/** " 212 jobs wait, the oldest for 3 min.", or nothing. */
export function waitingSentence({ waiting, capped, oldestAgeMs }: Waiting): string {
  if (waiting === 0) return "";
  const age = formatDuration(oldestAgeMs);
  return waiting === 1
    ? ` 1 job has waited ${age}.`
    : ` ${counted(waiting, "job", capped)} wait, the oldest for ${age}.`;
}

export function tasksOf(lanes: readonly LaneName[]): string[] {
  return [...new Set(lanes.map(({ task }) => task))];
}

export function waitingEvidence(
  { waiting, capped, oldestAgeMs }: Waiting,
  lanes: readonly LaneName[],
): Evidence {
  if (waiting === 0) return { facts: [], links: [] };
  const only = (names: string[]): string | undefined => (new Set(names).size === 1 ? names[0] : undefined);
  const query = { task: only(tasksOf(lanes)), queue: only(lanes.map(({ queue }) => queue)) };
  const href = consoleUrl("/triggers", { query });
  const facts: Fact[] = [
    { label: "Waiting", value: capped ? counted(waiting, "job", true) : waiting, href },
    { label: "Longest wait", value: oldestAgeMs, format: "duration" },
  ];
  if (lanes.length > 0) facts.push({ label: "Tasks that wait", value: listed(tasksOf(lanes), 8) });
  return { facts, links: [{ label: "The waiting jobs", href }] };
}
