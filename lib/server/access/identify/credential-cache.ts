import { isUnreachable } from "../../../../db/faults";
import type { Identity } from "../identity";

const FRESH_MS = 1000;
/** A credential that was used this recently is checked along with any other, and so needs no query of its own. */
const IN_USE_MS = 10_000;
const MAX_ENTRIES = 1000;

export type LookUp = (keys: string[]) => Promise<Map<string, Identity>>;

/**
 * Makes about one query a second, however many browsers are open. While the database is down it vouches for
 * whoever was last found valid, so that their page still loads and can say what is wrong.
 */
export class CredentialCache {
  private readonly known = new Map<string, { who: Identity; checkedAt: number; usedAt: number }>();
  private running: { keys: string[]; found: ReturnType<LookUp> } | undefined;
  private expiredAt = 0;

  constructor(private readonly lookUp: LookUp) {}

  async get(key: string): Promise<Identity | undefined> {
    const last = this.known.get(key);
    if (!last) return (await this.check([key])).get(key);
    last.usedAt = performance.now();
    if (last.checkedAt > Math.max(this.expiredAt, last.usedAt - FRESH_MS)) return last.who;
    try {
      return (await this.checkAllInUse(key)).get(key);
    } catch (error) {
      if (isUnreachable(error)) return last.who;
      throw error;
    }
  }

  /** After a change made through this console, which then holds at once. */
  expire(): void {
    this.expiredAt = performance.now();
    this.running = undefined;
  }

  private async check(keys: string[]): ReturnType<LookUp> {
    const checkedAt = performance.now();
    const found = await this.lookUp(keys);
    for (const key of keys) {
      const [who, usedAt = checkedAt] = [found.get(key), this.known.get(key)?.usedAt];
      this.known.delete(key);
      if (who) this.known.set(key, { who, checkedAt, usedAt });
    }
    const [oldest] = this.known.keys();
    if (oldest && this.known.size > MAX_ENTRIES) this.known.delete(oldest);
    return found;
  }

  private checkAllInUse(key: string): ReturnType<LookUp> {
    if (this.running?.keys.includes(key)) return this.running.found;
    const since = performance.now() - IN_USE_MS;
    const keys = [...this.known].filter(([, { usedAt }]) => usedAt > since).map(([each]) => each);
    const found = this.check(keys).finally(() => {
      if (this.running?.found === found) this.running = undefined;
    });
    this.running = { keys, found };
    return found;
  }
}
