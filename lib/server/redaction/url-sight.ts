import type { Identity } from "../access/identity";
import type { Call } from "../route";

// The masking of replies cannot reach what a search matches, or a CSV file. These do the same for them.

/** Set on a viewer's filter. */
export interface UrlSight {
  hostsOnly?: boolean;
}

export function sightOf(who: Identity | undefined): UrlSight {
  return { hostsOnly: who?.role === "viewer" };
}

/** A route's filter. It looks at who is asking only for a search, so that all other reads can still be shared. */
export function filterFor<Filter extends { q?: string | undefined }>(
  call: Call<unknown, Filter>,
): Filter & UrlSight {
  return call.query.q ? { ...call.query, ...sightOf(call.who) } : call.query;
}

/** The SQL for a column of URLs, addresses and paths, as a search may read it. */
export function searchedTarget(column: "target" | "d.sent_to" | "d.row_to", { hostsOnly }: UrlSight): string {
  if (!hostsOnly) return column;
  return `case when lower(${column} collate "C") like any ('{http://%,https://%}')
    then split_part(${column}, '/', 1) || '//' || split_part(translate(${column}, '?#' || chr(92), '///'), '/', 3)
    else ${column} end`;
}
