import type { Sql } from "../../../../db/connection";
import { notBehindPooler } from "./refusals";
import { LISTEN } from "./session-effects";
import type { SessionPool } from "./session-pool";

/** The driver listens on a connection of its own, which here lasts as long as the job. */
export class Listener {
  readonly sql: Promise<Sql>;
  private readonly opened: Promise<{ sql: Sql; giveBack(): void }>;

  constructor({ options, pooled }: SessionPool) {
    this.opened = options.permit().then((giveBack) => ({ sql: options.open(() => {}), giveBack }));
    this.sql = this.opened.then(async ({ sql }) => {
      // PGlite's clients share a session too, but its server keeps each one's channels apart.
      if (pooled && (await sql`select where version() ~* 'emscripten'`).length === 0)
        throw notBehindPooler(LISTEN);
      return sql;
    });
  }

  end(): void {
    void this.opened.then(({ sql, giveBack }) => sql.end({ timeout: 0 }).finally(giveBack));
  }
}
