import type { PGlite } from "@electric-sql/pglite";
import { quoteText } from "../../../db/sql-text";
import { bodyOf, firstColumn, message, split, typeOf } from "./wire";

export type Settings = Record<string, string>;

/** PGlite's one session, spoken to in whole messages. Every call blocks until it is answered. */
export class Backend {
  private inForce = "{}";

  constructor(private readonly database: PGlite) {}

  send(messages: Buffer[]): Buffer[] {
    const reply = this.database.execProtocolRawSync(Buffer.concat(messages));
    return split(Buffer.from(reply.buffer, reply.byteOffset, reply.length)).messages;
  }

  /** Runs a statement of our own, and returns the first column of its first row. */
  ask(statement: string): string | undefined {
    const reply = this.send([message("Q", statement)]);
    const error = reply.find((each) => typeOf(each) === "E");
    if (error) throw new Error(/\0M([^\0]*)/.exec(bodyOf(error).toString())?.[1]);
    const row = reply.find((each) => typeOf(each) === "D");
    return row && firstColumn(row);
  }

  /** Makes the session's settings those of one client. */
  adopt(settings: Settings): void {
    const wanted = JSON.stringify(settings);
    if (wanted === this.inForce) return;
    this.inForce = "";
    this.ask(`reset all; select set_config(key, value, false) from json_each_text(${quoteText(wanted)})`);
    this.inForce = wanted;
  }

  /** What a client has made of the settings. */
  readSettings(): Settings {
    // Those of a transaction's mode show as the session's, and cannot be set after its first query.
    const text = this.ask(`
      select coalesce(json_object_agg(name, setting), '{}') from pg_settings
      where source = 'session' and name not in ('transaction_isolation', 'transaction_read_only', 'transaction_deferrable')`);
    const settings = JSON.parse(text ?? "{}") as Settings;
    this.inForce = JSON.stringify(settings);
    return settings;
  }

  /** Undoes whatever a client left half done. */
  rollBack(): void {
    // The error keeps the Sync from committing statements that were sent without one.
    this.send([message("P", "", "not a statement", Buffer.alloc(2)), message("S"), message("Q", "rollback")]);
    this.inForce = "";
  }
}
