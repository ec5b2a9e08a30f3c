import { randomBytes } from "node:crypto";
import { connect, type Sql } from "../../db/connection";
import { migrate } from "../../db/migrator";
import { registerOwners } from "../engine/store";
import { jobOwners } from "../features/owners";

export interface TestDatabase {
  url: string;
  sql: Sql;
  drop(): Promise<void>;
}

async function onServer(serverUrl: string, statement: string): Promise<void> {
  const admin = connect(serverUrl, { name: "test-admin", max: 1 });
  await admin.unsafe(statement).finally(() => admin.end());
}

/** A database of its own on the test server, migrated unless `empty` is asked for. */
export async function createTestDatabase(
  options: { empty?: boolean; encoding?: "SQL_ASCII" } = {},
): Promise<TestDatabase> {
  const serverUrl = process.env.SIGNALBOX_TEST_DATABASE_URL;
  if (!serverUrl) throw new Error("SIGNALBOX_TEST_DATABASE_URL is not set: run the tests with `npm test`.");
  // As in any process of Signalbox, so that a test can end jobs itself.
  registerOwners(jobOwners);
  const name = `test_${randomBytes(6).toString("hex")}`;
  const template = options.empty || options.encoding ? undefined : process.env.SIGNALBOX_TEST_TEMPLATE;
  const encoded = options.encoding ? ` encoding '${options.encoding}' locale 'C' template template0` : "";
  await onServer(serverUrl, `create database ${name}${template ? ` template ${template}` : encoded}`);

  const url = new URL(serverUrl);
  url.pathname = `/${name}`;
  const sql = connect(url.href, { name: "test", max: 4 });
  // As it is by default from PostgreSQL 15 on.
  if (!template) await sql`revoke create on schema public from public`;
  if (!options.empty && !template) await migrate(sql);
  return {
    url: url.href,
    sql,
    async drop(): Promise<void> {
      await sql.end({ timeout: 1 });
      await onServer(serverUrl, `drop database ${name} with (force)`);
    },
  };
}

/** A role that may sign in and do nothing else, and the database's URL for it. */
export async function createTestRole({
  sql,
  url,
}: Pick<TestDatabase, "sql" | "url">): Promise<{ name: string; url: string }> {
  const name = `role_${randomBytes(6).toString("hex")}`;
  await sql.unsafe(`create role ${name} login password 'secret'`);
  return { name, url: Object.assign(new URL(url), { username: name, password: "secret" }).href };
}
