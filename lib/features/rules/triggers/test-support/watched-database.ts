import { connect, type Sql } from "../../../../../db/connection";
import { readJobs } from "../../../../engine/store";
import { createTestDatabase } from "../../../../test-support/database";
import { RULE_OPERATIONS, ruleSchema, type RuleDefinition } from "../../model/config";
import { installRules } from "../install-rules";

/** What a rule has left behind. */
interface Fired {
  jobs(): Promise<object[]>;
  payloads(): Promise<unknown[]>;
  errors(): Promise<object[]>;
}

interface WatchedDatabase {
  /** One connection, so that a session's cached plans meet each change of a table. */
  sql: Sql;
  pool: Sql;
  /** Runs the DDL, and installs a rule that by default has its table's name and fires on any write. */
  watch(ddl: string, rule: Partial<RuleDefinition>): Promise<Fired>;
  drop(): Promise<void>;
}

/** No node runs on it, so its rules' jobs stay as their triggers wrote them. */
export async function createWatchedDatabase(): Promise<WatchedDatabase> {
  const database = await createTestDatabase();
  const sql = connect(database.url, { name: "writer", max: 1 });
  return {
    sql,
    pool: database.sql,
    async watch(ddl, rule): Promise<Fired> {
      await sql.unsafe(ddl);
      const definition = ruleSchema.parse({ name: rule.table, on: RULE_OPERATIONS, task: "t", ...rule });
      await installRules(database.sql, [definition]);
      const query = { state: "live", rule: definition.name, order: "id" } as const;
      return {
        jobs: () => readJobs(sql, query, ["name", "state", "queue", "priority", "depth", "held", "payload"]),
        payloads: async () => (await readJobs(sql, query, ["payload"])).map((job) => job.payload),
        errors: () => sql`select * from signalbox.rule_error where rule = ${definition.name}`,
      };
    },
    async drop(): Promise<void> {
      await sql.end();
      await database.drop();
    },
  };
}
