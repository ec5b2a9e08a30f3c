/**
 * What an attempt spends its time on. A part is its letter, and for a statement or a host then its name. Such a letter
 * alone stands for those that there was no room to name. The letters are stored.
 */
export const PART = {
  cpu: "c",
  sql: "s",
  /** Waiting for a connection of `ctx.sql`. */
  connection: "w",
  http: "h",
  /** Neither computing nor waiting for an event: inside a call such as `execSync`, or waiting for a core. */
  blocked: "b",
  /** In a shared worker: behind the code of other jobs. */
  neighbours: "n",
  other: "o",
} as const;

/** The `most` largest of the named parts, with the others added to their letters. */
export function largestParts(parts: Iterable<[string, number]>, most: number): Map<string, number> {
  const kept = new Map<string, number>();
  let named = 0;
  for (const [part, ms] of [...parts].sort((a, b) => b[1] - a[1])) {
    const key = part.length > 1 && ++named > most ? part.charAt(0) : part;
    kept.set(key, (kept.get(key) ?? 0) + ms);
  }
  return kept;
}
