import type { Fact, Finding, Holder, Remedy } from "../model/api/findings";
import { formatDuration } from "../model/duration";
import { details, indented, since } from "./print";
import { placeOf, sourceLines } from "./stack-lines";

export function stateOf({ state, acknowledged, mutedUntil, clearingSince }: Finding): string {
  if (state === "closed") return state;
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

function remedyLines(finding: Finding, { id, type, label, preview }: Remedy): string[] {
  return [
    `${label}: ${preview}`,
    ...(type === "action" ? [`  signalbox findings remedy ${finding.id} ${id}`] : []),
  ];
}

function evidenceLines({ evidence: { facts, code, holder }, applied }: Finding): string[] {
  return [
    "",
    ...details([
      ...facts.map((fact) => [fact.label, factValue(fact)] as const),
      ["Holder", holder && holderText(holder)],
      ["Its query", holder?.query],
      ["Code", code && `job ${code.jobId} is ${code.activity} at ${placeOf(code.frame)}`],
      ...applied.map(({ by, at, message }) => ["Applied", `${message} (${by}, ${at})`] as const),
    ]),
    ...(code?.source ? ["", ...sourceLines(code.source)] : []),
    "",
  ];
}

/** What is wrong and what to type about it, with the evidence between them if it is wanted. */
export function findingLines(finding: Finding, { evidence = false } = {}): string[] {
  const { id, severity, kind, openedAt, closedAt, summary, remedies } = finding;
  const age = closedAt ? `closed ${since(closedAt)} ago` : `opened ${since(openedAt)} ago`;
  const notes = closedAt || stateOf(finding) === "open" ? "" : `, ${stateOf(finding)}`;
  return [
    `${severity.toUpperCase()} ${kind} (finding ${id}, ${age}${notes})`,
    ...indented([
      summary,
      ...(evidence ? evidenceLines(finding) : []),
      ...remedies.flatMap((remedy) => remedyLines(finding, remedy)),
    ]),
  ];
}
