import { plural } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { Link } from "../ui";

/** How many subscriptions use something, as a link to them. */
export function UsedBy({ count, query }: { count: number; query: Record<string, string> }): ReactNode {
  if (count === 0) return <span className="text-muted">No subscription</span>;
  return <Link href={url("/subscriptions", { query })}>{plural(count, "subscription")}</Link>;
}
