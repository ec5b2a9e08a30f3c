import { placeOf, sourceLines } from "../../../cli/toolkit/stack-lines";
import { formatDuration } from "../../../model/duration";
import { groupBy } from "../../../model/group-by";
import { compact } from "../../../model/lists";
import { withoutUrlPaths } from "../../../model/masking/mask-url";
import { formatBytes } from "../../../model/text/bytes";
import { cutShort, formatCount, listed } from "../../../model/text/words";
import { named } from "../evidence";
import type { Fact } from "../model/api";
import type { Suffered } from "../model/reach";
import { RUNBOOK } from "../model/runbook";
import { codeBlock, table, text } from "./markdown";
import { MOST_ROWS, type Action, type Happening, type PostMortem } from "./read-post-mortem";

type Blocks = (string | false | null | undefined)[];

const FATES: Record<Suffered["fate"], string> = {
  failed: "Failed",
  killed: "Killed",
  cancelled: "Cancelled by a remedy",
  missed: "Missed",
  unfinished: "Being retried or stopped",
};

const utc = (at: string): string => new Date(at).toISOString().slice(0, 19).replace("T", " ");

function heading({ finding, now }: PostMortem): Blocks {
  const { id, kind, subject, severity, openedAt, closedAt, release } = finding;
  const lasted = formatDuration(Date.parse(closedAt ?? now) - Date.parse(openedAt));
  const state = closedAt ? `It closed after ${lasted}` : `It is still open, after ${lasted}`;
  return [
    `# ${text(`${RUNBOOK[kind].title}: ${subject.name}`)}`,
    text(
      `Finding ${id} (${kind}, ${severity}) opened at ${utc(openedAt)}${release ? `, under release ${release}` : ""}. ${state}.`,
    ),
    `Written at ${utc(now)}. All times are UTC.`,
  ];
}

function timeline({ finding, beganAt, beganKnown, happenings }: PostMortem): Blocks {
  const { openedAt, escalatedAt, acknowledged, applied, clearingSince, closedAt, severity } = finding;
  const all = compact<Happening>([
    beganKnown && { at: beganAt, text: "The trouble began." },
    { at: openedAt, text: `The finding opened, as ${escalatedAt ? "warning" : severity}.` },
    escalatedAt && { at: escalatedAt, text: "It escalated to critical." },
    acknowledged && { at: acknowledged.at, text: `${acknowledged.by} acknowledged it.` },
    ...applied.map(({ at, by, remedy, message }) => ({
      at,
      text: `${by} applied the remedy ${remedy}: ${message}`,
    })),
    clearingSince && { at: clearingSince, text: "The cause was gone." },
    closedAt && { at: closedAt, text: "The finding closed." },
    ...happenings,
  ]).sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return [
    "## Timeline",
    table(
      ["Time", "What happened"],
      all.map((each) => [utc(each.at), each.text]),
    ),
  ];
}

function valueOf({ value, format }: Fact): string {
  if (format === "time") return utc(String(value));
  if (typeof value === "string") return value;
  return format === "duration"
    ? formatDuration(value)
    : format === "bytes"
      ? formatBytes(value)
      : formatCount(value);
}

function cause({ finding: { summary, seenAt, evidence } }: PostMortem): Blocks {
  const { facts, holder } = evidence;
  const about = holder && [
    holder.application,
    holder.user && `user ${holder.user}`,
    holder.state,
    holder.jobId && `job ${holder.jobId}`,
  ];
  return [
    "## Cause",
    `At its worst, at ${utc(seenAt)}:`,
    `> ${text(summary)}`,
    facts.length > 0 &&
      table(
        ["Evidence", "Value"],
        facts.map((fact) => [fact.label, valueOf(fact)]),
      ),
    holder && text(`Held by database session ${holder.pid} (${about?.filter(Boolean).join(", ")}).`),
    holder?.query && codeBlock([holder.query]),
  ];
}

function stack({ finding, frames }: PostMortem): Blocks {
  const { code } = finding.evidence;
  if (!code) return ["## Stack", "No line of code was blamed."];
  const { jobId, activity, frame, source } = code;
  const doing = activity === "unknown" ? "was" : `was ${activity}`;
  return [
    "## Stack",
    text(`Job ${jobId} ${doing} at ${frame.file}:${frame.line}.`),
    codeBlock(frames.map((each) => `at ${each.function || "<anonymous>"} (${placeOf(each)})`)),
    source && codeBlock(sourceLines(source)),
  ];
}

function whoSuffered({ suffered, capped, explained }: PostMortem): Blocks {
  const counts = suffered.map(({ subject, fate, count }) => [
    named(subject),
    FATES[fate],
    formatCount(count, capped),
  ]);
  const others = groupBy(explained.map(named), (name) => name)
    .map(([name]) => name)
    .filter((name) => !counts.some(([counted]) => counted === name));
  return [
    "## Who suffered",
    counts.length > 0
      ? table(["Who", "What happened", "Jobs or deliveries"], counts)
      : "No failed or killed job or delivery is on record for it.",
    others.length > 0 && text(`${counts.length > 0 ? "Also affected" : "Affected"}: ${listed(others, 50)}.`),
  ];
}

function effectOf({ detail, after }: Action): string {
  const changes = Object.entries(after ?? {}).map(([field, value]) => `${field}: ${JSON.stringify(value)}`);
  return cutShort(
    withoutUrlPaths(typeof detail.message === "string" ? detail.message : changes.join(", ")),
    500,
  );
}

function whoDidWhat({ actions }: PostMortem): Blocks {
  const rows = actions
    .slice(0, MOST_ROWS)
    .map((each) => [utc(each.at), each.actor, each.action, each.target ?? "", effectOf(each)]);
  return [
    "## Who did what",
    rows.length > 0
      ? table(["Time", "Who", "Action", "On", "Effect"], rows)
      : "The audit log has no action from that time.",
    actions.length > MOST_ROWS && `These are the first ${MOST_ROWS}. The audit log has the rest.`,
  ];
}

const NONE_FOUND: Record<PostMortem["search"], string> = {
  done: "Nothing that it harmed is still failed, killed or held.",
  "under way": "Its leftovers are still being looked for.",
  none: "Its leftovers were not tracked, since it closed before the upgrade that tracks them. History and Deliveries have what failed.",
};

function whatIsLeft({ finding: { state, leftovers, remedies }, search }: PostMortem): Blocks {
  const offers = remedies.map(({ label, preview }) => `- ${text(`${label}: ${preview}`)}`).join("\n");
  const closed = leftovers ? text(leftovers.summary) : NONE_FOUND[search];
  return ["## What is left", state === "open" ? "The finding is still open." : closed, offers];
}

export function writeReport(report: PostMortem): string {
  const sections = [heading, timeline, cause, stack, whoSuffered, whoDidWhat, whatIsLeft];
  return `${sections
    .flatMap((section) => section(report))
    .filter(Boolean)
    .join("\n\n")}\n`;
}
