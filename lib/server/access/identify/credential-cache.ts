import { isUnreachable } from "../../../../db/faults";
import type { Identity } from "../identity";

const FRESH_MS = 1000;
/** A credential that was used this recently is checked along with any other, and so needs no query of its own. */
const IN_USE_MS = 10_000;
const MAX_ENTRIES = 1000;

export type LookUp = (keys: string[]) => Promise<Map<string, Identity>>;

export interface CredentialCache {
  get(key: string): Promise<Identity | undefined>;
  /** After a change made through this console, which then holds at once. */
  expire(): void;
}

/**
 * Makes about one query a second, however many browsers are open. While the database is down it vouches for
 * whoever was last found valid, so that their page still loads and can say what is wrong.
 */
export function createCredentialCache(lookUp: LookUp): CredentialCache {
  const known = new Map<string, { who: Identity; checkedAt: number; usedAt: number }>();
  let running: { keys: string[]; found: ReturnType<LookUp> } | undefined;
  let expiredAt = 0;

  async function check(keys: string[]): ReturnType<LookUp> {
    const checkedAt = performance.now();
    const found = await lookUp(keys);
    for (const key of keys) {
      const [who, usedAt = checkedAt] = [found.get(key), known.get(key)?.usedAt];
      known.delete(key);
      if (who) known.set(key, { who, checkedAt, usedAt });
    }
    const [oldest] = known.keys();
    if (oldest && known.size > MAX_ENTRIES) known.delete(oldest);
    return found;
  }

  function checkAllInUse(key: string): ReturnType<LookUp> {
    if (running?.keys.includes(key)) return running.found;
    const since = performance.now() - IN_USE_MS;
    const keys = [...known].filter(([, { usedAt }]) => usedAt > since).map(([each]) => each);
    const found = check(keys).finally(() => {
      if (running?.found === found) running = undefined;
    });
    running = { keys, found };
    return found;
  }

  return {
    async get(key): Promise<Identity | undefined> {
      const last = known.get(key);
      if (!last) return (await check([key])).get(key);
      last.usedAt = performance.now();
      if (last.checkedAt > Math.max(expiredAt, last.usedAt - FRESH_MS)) return last.who;
      try {
        return (await checkAllInUse(key)).get(key);
      } catch (error) {
        if (isUnreachable(error)) return last.who;
        throw error;
      }
    },
    expire(): void {
      expiredAt = performance.now();
      running = undefined;
    },
  };
}
