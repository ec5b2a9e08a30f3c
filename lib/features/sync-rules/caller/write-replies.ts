import type { Sql } from "../../../../db/connection";
import { openPool } from "../../../../db/session/open-pool";

const RETRY_MS = 3000;

/** Hears when a write of one caller has an outcome. It only hastens: the caller polls too. */
export class WriteReplies {
  private readonly sql: Sql;
  private listening = false;
  private failedAt = -Infinity;

  constructor(databaseUrl: string, caller: string, onReply: () => void) {
    const options = {
      max: 1,
      // It closes by itself, so that it keeps no process alive, and so that a silent connection is replaced.
      idle_timeout: 30,
      connect_timeout: 3,
      query_timeout: 3,
      cancel_timeout: 1,
      fetch_types: false,
      onnotify: (_channel: string, payload: string): void => void (payload === caller && onReply()),
      onclose: (): void => void (this.listening = false),
    };
    this.sql = openPool(databaseUrl, "engine", "signalbox write replies", options);
  }

  listen(): void {
    if (this.listening || performance.now() - this.failedAt < RETRY_MS) return;
    this.listening = true;
    this.sql`listen signalbox_writes`.catch(() => {
      this.listening = false;
      this.failedAt = performance.now();
    });
  }

  close(): Promise<void> {
    return this.sql.end({ timeout: 0 });
  }
}
