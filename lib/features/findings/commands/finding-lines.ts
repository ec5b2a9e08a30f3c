import { details, indented, since } from "../../../cli/toolkit/print";
import { placeOf, sourceLines } from "../../../cli/toolkit/stack-lines";
import { formatDuration } from "../../../model/duration";
import { formatCount } from "../../../model/text/words";
import type { Fact, Finding, Holder, Remedy } from "../model/api";
import type { Detected } from "../watcher/preview-pass";

/** A cause that no node or console has made a finding of. */
export type Unrecorded = Detected & { id: null };

export function stateOf({ state, acknowledged, mutedUntil, clearingSince, leftovers }: Finding): string {
  if (state === "closed")
    return leftovers ? `closed, ${formatCount(leftovers.count, leftovers.capped)} left` : state;
  const notes = [
    clearingSince && "clearing",
    acknowledged && `acknowledged by ${acknowledged.by}`,
    mutedUntil && `muted until ${mutedUntil}`,
  ];
  return notes.filter(Boolean).join(", ") || state;
}

function factValue({ value, format }: Fact): string | number {
  if (typeof value !== "number") return value;
  if (format === "bytes")
    return `${(value / 2 ** 20).toLocaleString("en-US", { maximumFractionDigits: 1 })} MiB`;
  return format === "duration" ? formatDuration(value) : value;
}

function holderText({ pid, application, state, jobId }: Holder): string {
  return [`session ${pid}`, application, state, jobId && `job ${jobId}`].filter(Boolean).join(", ");
}

function remedyLines(findingId: string | null, { id, type, label, preview }: Remedy): string[] {
  const command =
    findingId !== null && type === "action" ? [`  signalbox findings remedy ${findingId} ${id}`] : [];
  return [`${label}: ${preview}`, ...command];
}

function evidenceLines({ evidence: { facts, code, holder }, applied, release }: Finding): string[] {
  return [
    "",
    ...details([
      ...facts.map((fact) => [fact.label, factValue(fact)] as const),
      ["Opened under release", release],
      ["Holder", holder && holderText(holder)],
      ["Its query", holder?.query],
      ["Code", code && `job ${code.jobId} is ${code.activity} at ${placeOf(code.frame)}`],
      ...applied.map(({ by, at, message }) => ["Applied", `${message} (${by}, ${at})`] as const),
    ]),
    ...(code?.source ? ["", ...sourceLines(code.source)] : []),
    "",
  ];
}

function noteOn(finding: Finding): string {
  const { id, openedAt, closedAt } = finding;
  if (closedAt) return `finding ${id}, closed ${since(closedAt)} ago`;
  const state = stateOf(finding);
  return `finding ${id}, opened ${since(openedAt)} ago${state === "open" ? "" : `, ${state}`}`;
}

/** What is wrong and what to type about it, with the evidence between them if it is wanted. */
export function findingLines(finding: Finding | Unrecorded, { evidence = false } = {}): string[] {
  const { id, severity, kind, summary, remedies } = finding;
  const leftovers = finding.id === null ? null : finding.leftovers;
  return [
    `${leftovers ? "LEFT OVER from" : severity.toUpperCase()} ${kind}${finding.id === null ? "" : ` (${noteOn(finding)})`}`,
    ...indented([
      ...(leftovers ? [leftovers.summary, `At its worst: ${summary}`] : [summary]),
      ...(evidence && finding.id !== null ? evidenceLines(finding) : []),
      ...remedies.flatMap((remedy) => remedyLines(id, remedy)),
    ]),
  ];
}
