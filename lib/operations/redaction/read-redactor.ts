import type { Queryable } from "../../../db/connection";
import { isUnreachable } from "../../../db/faults";
import { createRedactor, type Redactor } from "./redactor";
import { publishedKeys } from "./searchable";

const FRESH_MS = 1000;

const latest = new WeakMap<Queryable, { at: number; redactor: Promise<Redactor | undefined> }>();

async function read(sql: Queryable): Promise<Redactor | undefined> {
  const [row] = await sql<{ keys: string | null }[]>`select ${publishedKeys(sql)} as keys`;
  return row?.keys ? createRedactor(row.keys) : undefined;
}

/** For the keys that were last published, or nothing if there are none. It asks at most once a second. */
export function readRedactor(sql: Queryable): Promise<Redactor | undefined> {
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
