import type { Sql } from "../../../db/connection";
import { Writer } from "../../features/sync-rules";
import type { Row } from "../../features/sync-rules/model/write";
import type { Service } from "../../runtime/service";

/** The self-service portal. Unlike the desk's own application, it writes through the table's sync rules. */
export interface Portal extends Service {
  /**
   * Opens an incident in the background; a write that fails shows in History. With `rule`, it first waits for a
   * transaction that is switching that rule.
   */
  openIncident(actor: string, incident: Row, rule?: string): void;
  /** How many of these actors are waiting for their write. */
  waiting(actors: readonly string[]): number;
}

export function createPortal(sql: Sql, databaseUrl: string): Portal {
  const writer = new Writer(sql, databaseUrl);
  const waiting = new Set<string>();
  return {
    openIncident(actor, values, rule = ""): void {
      if (waiting.has(actor)) return;
      waiting.add(actor);
      sql`select from signalbox.rule where name = ${rule} for share`
        .then(() => writer.write({ table: "public.incident", op: "insert", values, actor }))
        .catch(() => {})
        .finally(() => waiting.delete(actor));
    },
    waiting: (actors) => actors.filter((actor) => waiting.has(actor)).length,
    stop: () => writer.stop(),
  };
}
