import type { AuditNote } from "../../../server/audit/write-audit";
import { toCells } from "../csv/columns";
import type { Settings } from "../saving/stored-subscription";

/** The audit log is kept for good, so it takes no params, no secret, and of a webhook's URL only the origin. */
export function auditedCell(column: string, value: string, isNew: boolean): string {
  if (column === "params" || column === "secret") return value && (isNew ? "(new)" : "(hidden)");
  if (column === "forEach" && value.startsWith("{")) {
    const { params, ...shown } = JSON.parse(value);
    return JSON.stringify({
      ...shown,
      params: params === undefined ? undefined : isNew ? "(new)" : "(hidden)",
    });
  }
  return column === "to" && /^https?:/i.test(value) && URL.canParse(value)
    ? `${new URL(value).origin}/…`
    : value;
}

/** What differs between a subscription's settings before and after, by the names of the CSV columns. */
export function auditedChange(before: Settings | undefined, after: Settings | undefined): AuditNote {
  const [old, now] = [before, after].map(
    (settings): Record<string, string> | undefined =>
      settings && { ...toCells(settings), secret: settings.secret ?? "" },
  );
  const changed = Object.keys({ ...old, ...now }).filter(
    (column) => (old?.[column] ?? "") !== (now?.[column] ?? ""),
  );
  const side = (cells: typeof old): typeof old =>
    cells &&
    Object.fromEntries(
      changed.map((column) => [column, auditedCell(column, cells[column] ?? "", cells === now)]),
    );
  return { before: side(old), after: side(now) };
}
