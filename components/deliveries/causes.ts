import { sentenceCase } from "../ui";

const LABELS: Record<string, string> = {
  dns: "Name not found",
  tls: "TLS fault",
  overdue: "No node came to it in time",
  overlap: "Previous run unfinished",
  superseded: "A newer report is there",
  "nothing-returned": "The task returned nothing",
  "no-rows": "The report had no rows",
  "bad-row": "Bad row",
  "row-gone": "No longer in the list",
  "bad-list": "The list is unusable",
  "list-failed": "The list failed",
  "list-empty": "The list had no rows",
  "list-too-long": "The list is too long",
  "list-removed": "The list was removed",
  "columns-unused": "The report ignores its row",
  "given-up": "Given up",
  "smtp-no-tls": "No TLS for the password",
  proxy: "Proxy fault",
  killed: "Job killed",
  cancelled: "Job cancelled",
  "recipients-refused": "Some recipients refused",
  "render-failed": "The task failed",
  "render-timeout": "The task timed out",
  "not-configured": "Destination not configured",
};

/** "http-503" becomes "HTTP 503". */
export function causeLabel(cause: string): string {
  if (/^(http|smtp)-\d/.test(cause)) return cause.replace("-", " ").toUpperCase();
  if (cause.startsWith("file-")) return `File ${cause.slice("file-".length).toUpperCase()}`;
  return Object.hasOwn(LABELS, cause) ? (LABELS[cause] ?? cause) : sentenceCase(cause);
}
