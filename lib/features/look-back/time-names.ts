import { createHash } from "node:crypto";
import type { Queryable } from "../../../db/connection";

/** A name that is in use is stored again this often, so that it is not among the oldest, which are deleted. */
const RENEW_MS = 3_600_000;
const MOST_KNOWN = 5000;

/** Gives a node's statements and hosts the short keys that the rollups know them by, and stores what each stands for. */
export class TimeNames {
  private readonly keys = new Map<string, string>();
  private readonly unstored = new Map<string, string>();
  private renewedAt = 0;

  keyOf(part: string): string {
    if (part.length === 1) return part;
    let key = this.keys.get(part);
    if (key) return key;
    if (this.unstored.size >= MOST_KNOWN) return part.charAt(0);
    if (this.keys.size >= MOST_KNOWN) this.keys.clear();
    key = part.charAt(0) + createHash("sha256").update(part).digest("base64url").slice(0, 8);
    this.keys.set(part, key);
    this.unstored.set(key, part.slice(1));
    return key;
  }

  async write(sql: Queryable, now: number): Promise<void> {
    if (now - this.renewedAt > RENEW_MS) {
      this.renewedAt = now;
      this.keys.clear();
    }
    const names = [...this.unstored];
    if (names.length === 0) return;
    // In order of key, so that two nodes at once cannot deadlock.
    await sql`
      insert into signalbox.time_name (key, name, seen_at)
      select key, name, now() from unnest(${names.map(([key]) => key)}::text[], ${names.map(([, name]) => name)}::text[]) as n (key, name)
      order by key on conflict (key) do update set seen_at = now()`;
    for (const [key] of names) this.unstored.delete(key);
  }
}

/** By key. One that has been deleted is absent. */
export async function readTimeNames(sql: Queryable, keys: readonly string[]): Promise<Map<string, string>> {
  const named = keys.filter((key) => key.length > 1);
  if (named.length === 0) return new Map();
  const rows = await sql<{ key: string; name: string }[]>`
    select key, name from signalbox.time_name where key = any (${named}::text[])`;
  return new Map(rows.map(({ key, name }) => [key, name]));
}
