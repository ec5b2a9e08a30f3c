import { readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createTestDatabase } from "../lib/test-support/database";

const FOLDER = new URL("functions/", import.meta.url);

function describeFunctions(sql) {
  return sql`
    select proname || '.sql' as file, pg_get_functiondef(oid) as text from pg_proc
    where pronamespace = 'signalbox'::regnamespace order by proname::text collate "C"`;
}

test("db/functions holds each function that the migrations leave, as they leave it, and no other", async () => {
  const { sql, drop } = await createTestDatabase();
  onTestFinished(drop);
  const migrated = await describeFunctions(sql);
  const files = readdirSync(FOLDER).sort();
  expect(files).toEqual(migrated.map(({ file }) => file));

  for (const file of files) {
    const text = readFileSync(new URL(file, FOLDER), "utf8");
    expect(text.match(/^create .*?\(/gm)).toEqual([
      `create or replace function signalbox.${file.slice(0, -4)}(`,
    ]);
    await sql.unsafe(text);
  }
  expect(await describeFunctions(sql), "A change of a function needs a migration with its new text.").toEqual(
    migrated,
  );
});
