import { cutShort } from "@/lib/model/text/words";
import type { AuditEntry } from "@/lib/server/audit/model";
import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import { findingUrl, url } from "../api/url";
import { formatTime, JobLink, Link } from "../ui";
import { keyInWords, valueInWords } from "./wording";

const MOST_IN_A_ROW = 200;

function linkTo(key: string, id: string): ReactNode {
  if (["jobId", "rerunId", "firstId", "undoId"].includes(key)) return <JobLink id={id} />;
  if (key === "deliveryId") return <Link href={url("/deliveries", { query: { ids: id } })}>#{id}</Link>;
  if (key === "finding") return <Link href={findingUrl(id)}>#{id}</Link>;
  return null;
}

/**
 * What an action did: its receipt if it has one, each field that changed, as "paused no → yes", and the rest of its
 * detail. Of something made or removed, its fields as they are or were. Unless `whole`, long values are cut.
 */
export function AuditChanges({ entry, whole }: { entry: AuditEntry; whole?: boolean }): ReactNode {
  const { before, after, detail } = entry;
  function show(key: string, value: unknown): ReactNode {
    const link = typeof value === "string" && /^\d+$/.test(value) && linkTo(key, value);
    if (link) return link;
    const words = valueInWords(key, value, formatTime);
    return whole ? words : cutShort(words, MOST_IN_A_ROW);
  }
  const message = typeof detail.message === "string" && detail.message;
  const part = whole ? "block" : "mr-3 inline-block max-w-[calc(100%-0.75rem)] truncate align-top";
  return (
    <div className={whole ? "space-y-1 wrap-anywhere" : "line-clamp-4 min-w-0"}>
      {message && <span className="block">{message}</span>}
      {Object.keys({ ...before, ...after }).map((key) => (
        <span key={key} className={part}>
          <span className="text-muted">{keyInWords(key)}</span>{" "}
          {!after && <span className="text-muted">was </span>}
          {before && show(key, before[key])}
          {before && after && (
            <ArrowRight role="img" aria-label="became" className="mx-1 inline size-3 text-muted" />
          )}
          {after && <span className="font-medium">{show(key, after[key])}</span>}{" "}
        </span>
      ))}
      {Object.entries(detail)
        .filter(([key]) => !(message && key === "message"))
        .map(([key, value]) => (
          <span key={key} className={part}>
            <span className="text-muted">{keyInWords(key).replace(/ id$/, "")}</span> {show(key, value)}{" "}
          </span>
        ))}
    </div>
  );
}
