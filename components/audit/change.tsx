import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import type { AuditEntry } from "@/lib/model/api/audit";
import { formatDuration } from "@/lib/model/duration";
import { formatTime } from "../ui/time";

const INSTANT = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;

function inWords(key: string): string {
  return /^[a-z]+([A-Z][a-z]+)+$/.test(key)
    ? key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
    : key;
}

function show(value: unknown): string {
  if (value === null || value === undefined || value === "") return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "string") return INSTANT.test(value) && Date.parse(value) ? formatTime(value) : value;
  const { max, per } = value as { max?: unknown; per?: unknown };
  return typeof max === "number" && typeof per === "number"
    ? `${max} per ${formatDuration(per)}`
    : JSON.stringify(value);
}

/** Each field that changed, as "paused no → yes". Of something made or removed, its fields as they are or were. */
export function changeParts({ before, after }: Pick<AuditEntry, "before" | "after">): ReactNode[] {
  return Object.keys({ ...before, ...after }).map((key) => (
    <span key={key} className="mr-3">
      <span className="text-muted">{inWords(key)}</span> {!after && <span className="text-muted">was </span>}
      {before && show(before[key])}
      {before && after && (
        <ArrowRight role="img" aria-label="became" className="mx-1 inline size-3 text-muted" />
      )}
      {after && <span className="font-medium">{show(after[key])}</span>}
    </span>
  ));
}

export function detailParts({ detail }: Pick<AuditEntry, "detail">): ReactNode[] {
  return Object.entries(detail).map(([key, value]) => (
    <span key={key} className="mr-3">
      <span className="text-muted">{inWords(key)}</span> {show(value).slice(0, 200)}
    </span>
  ));
}
