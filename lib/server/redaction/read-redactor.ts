import type { Queryable } from "../../../db/connection";
import { isUnreachable } from "../../../db/faults";
import { maskForViewers } from "../../model/masking/for-viewers";
import { createRedactor, type Redactor } from "../../model/masking/redactor";
import { toWebStream } from "../../runtime/web-stream";
import type { Identity } from "../access/identity";
import { redactFile } from "./redact-file";

const FRESH_MS = 1000;

const latest = new WeakMap<Queryable, { at: number; redactor: Promise<Redactor> }>();

async function read(sql: Queryable): Promise<Redactor> {
  const [row] = await sql<Record<"redact" | "reveal", string[] | null>[]>`
    select settings -> 'redact' as redact, settings -> 'reveal' as reveal
    from signalbox.catalogue where kind = 'engine' limit 1`;
  return createRedactor({ redact: row?.redact ?? [], reveal: row?.reveal ?? [] });
}

/** For the built-in names and the keys that were last published. It asks at most once a second. */
export function readRedactor(sql: Queryable): Promise<Redactor> {
  const last = latest.get(sql);
  if (last && performance.now() - last.at < FRESH_MS) return last.redactor;
  const redactor = read(sql).catch((error: unknown) => {
    // Some routes answer without the database.
    if (last && isUnreachable(error)) return last.redactor;
    throw error;
  });
  latest.set(sql, { at: performance.now(), redactor });
  return redactor;
}

/** Every JSON reply of every route passes through here, once for each asker. */
export async function redactReply(response: Response, redactor: Redactor, who?: Identity): Promise<Response> {
  const { headers, status } = response;
  if (!/^[^;]*[/+](x-nd)?json\b/i.test(headers.get("content-type") ?? "")) return response;
  if (headers.has("content-disposition") && response.body && who?.role !== "viewer")
    return new Response(toWebStream(redactFile(response.body, redactor)), { status, headers });
  const bytes = Buffer.from(await response.arrayBuffer());
  const text = bytes.toString();
  // A file is a user's from its first byte to its last.
  const redacted = headers.has("content-disposition") ? redactor.data(text) : redactor.reply(text);
  const shown = who?.role === "viewer" ? maskForViewers(redacted) : redacted;
  return new Response(shown === text ? bytes : shown, { status, headers });
}
