import type { Queryable } from "../../../db/connection";
import { isUnreachable } from "../../../db/faults";
import { createRedactor, type Redactor } from "../../model/masking/redactor";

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
