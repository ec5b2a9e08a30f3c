import { isUnreachable } from "../../../db/faults";
import type { Session } from "../../model/api/session";

const FRESH_MS = 1000;
const MAX_ENTRIES = 1000;

export interface CredentialCache {
  get(hash: Buffer): Promise<Session | undefined>;
  forget(hash: Buffer): void;
}

/**
 * Saves a query on most requests. While the database is down it vouches for whoever was last found valid,
 * so that their page still loads and can say what is wrong.
 */
export function createCredentialCache(
  lookUp: (hash: Buffer) => Promise<Session | undefined>,
): CredentialCache {
  const known = new Map<string, { who: Session; at: number }>();

  return {
    async get(hash): Promise<Session | undefined> {
      const key = hash.toString("base64");
      const last = known.get(key);
      if (last && performance.now() - last.at < FRESH_MS) return last.who;

      const who = await lookUp(hash).catch((error: unknown) => {
        if (last && isUnreachable(error)) return last.who;
        throw error;
      });
      known.delete(key);
      if (who) known.set(key, { who, at: performance.now() });
      const [oldest] = known.keys();
      if (oldest && known.size > MAX_ENTRIES) known.delete(oldest);
      return who;
    },
    forget(hash): void {
      known.delete(hash.toString("base64"));
    },
  };
}
