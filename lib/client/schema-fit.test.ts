import { expect, onTestFinished, test } from "vitest";
import { packageManifest } from "../../db/package-root";
import { createTestDatabase, createTestRole } from "../test-support/database";
import { createClient } from "./create-client";

const { version } = packageManifest();
const refusal = (message: string) => ({ code: "unavailable", message: expect.stringContaining(message) });

async function open(options?: { empty: boolean }) {
  const { url, sql, drop } = await createTestDatabase(options);
  const box = createClient({ databaseUrl: url });
  onTestFinished(() => box.close().then(drop));
  const addMigration = (stops: boolean) => sql`
    insert into signalbox.migration (number, hash, release, stops_older)
    select max(number) + 1, '', '99.0.0', ${stops} from signalbox.migration`;
  return { url, sql, box, addMigration, list: () => box.operator({ actor: "ada" }).call("GET /jobs") };
}

test("a database with no schema is named as the cause, and is left as it was", async () => {
  const { sql, box, list } = await open({ empty: true });
  const inTransaction = () => sql.begin((tx) => box.enqueue("greet", {}, { tx }));
  for (const call of [
    () => box.enqueue("greet"),
    () => box.getJob("1"),
    () => box.cancel("1"),
    list,
    inTransaction,
  ])
    await expect(call()).rejects.toMatchObject(refusal('run "signalbox migrate"'));
  expect(await sql`select from pg_namespace where nspname = 'signalbox'`).toHaveLength(0);
});

test("a client that is newer than its database enqueues, and operates once that is migrated", async () => {
  const { sql, box, list, addMigration } = await open();
  await sql`delete from signalbox.migration where number = (select max(number) from signalbox.migration)`;
  await sql`update signalbox.migration set release = '0.1.5'`;
  const id = await box.enqueue("greet");
  const behind = refusal(`of Signalbox ${version}, is newer than this database, which 0.1.5 last migrated`);
  await expect(list()).rejects.toMatchObject(behind);

  await sql`alter table signalbox.live_job rename column payload to absent`;
  await expect(box.getJob(id)).rejects.toMatchObject(behind);
  await sql`alter table signalbox.live_job rename column absent to payload`;
  await addMigration(false);
  expect((await list()).items).toMatchObject([{ id }]);
});

test("an older client works on after a migration that allows that", async () => {
  const { box, list, addMigration } = await open();
  await addMigration(false);
  await box.cancel(await box.enqueue("greet"));
  expect((await list()).items).toMatchObject([{ state: "cancelled" }]);
});

test("after one that stops older releases it still enqueues, and changes no table itself", async () => {
  const { box, list, addMigration } = await open();
  await addMigration(true);
  await addMigration(false);
  const id = await box.enqueue("greet");
  for (const call of [list, () => box.cancel(id), () => box.subscriptions.remove("daily")])
    await expect(call()).rejects.toMatchObject(refusal("Upgrade the client to 99.0.0 or later"));
});

test("a role that may only use the schema enqueues, and is told what it lacks to operate", async () => {
  const database = await open();
  const role = await createTestRole(database);
  await database.sql.unsafe(`grant usage on schema signalbox to ${role.name}`);
  const box = createClient({ databaseUrl: role.url });
  onTestFinished(() => box.close());
  await box.enqueue("greet");
  await expect(box.operator({ actor: "ada" }).call("GET /jobs")).rejects.toThrow("permission denied");
});
