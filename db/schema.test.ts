import { generateDrizzleJson, generateMigration } from "drizzle-kit/api";
import { readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createTestDatabase } from "../lib/test-support/database";

const schema = Object.assign({}, ...Object.values(import.meta.glob("./schema/*.ts", { eager: true })));

/** A line for each column, index and constraint. Partitions, fill factors and the migrator's table are not Drizzle's. */
async function describeTables(sql) {
  const rows = await sql`
    with tables as (
      select oid, relname from pg_class
      where relnamespace = 'signalbox'::regnamespace and relkind in ('r', 'p')
        and not relispartition and relname <> 'migration')
    select concat_ws(' ', relname || '.' || attname, format_type(atttypid, atttypmod),
             case when attnotnull then 'not null' end, nullif(attidentity::text, ''), pg_get_expr(adbin, adrelid)) as line
    from tables join pg_attribute on attrelid = tables.oid and attnum > 0 and not attisdropped
    left join pg_attrdef on adrelid = attrelid and adnum = attnum
    union all
    select regexp_replace(pg_get_indexdef(indexrelid), ' ONLY| WITH [(].*?[)]', '', 'g')
    from tables join pg_index on indrelid = tables.oid
    union all
    select concat_ws(' ', relname, conname, pg_get_constraintdef(c.oid))
    from tables join pg_constraint c on conrelid = tables.oid and contype <> 't'`;
  return rows.map((row) => row.line).sort();
}

test("the migrations build the tables that the Drizzle schema declares", async () => {
  const [migrated, declared] = await Promise.all([createTestDatabase(), createTestDatabase({ empty: true })]);
  onTestFinished(async () => void (await Promise.all([migrated.drop(), declared.drop()])));

  await declared.sql`create schema signalbox`;
  for (const statement of await generateMigration(generateDrizzleJson({}), generateDrizzleJson(schema))) {
    // drizzle-kit quotes a type that it does not know.
    await declared.sql.unsafe(statement.replaceAll(/"(bytea|xid8|int4multirange)"/g, "$1"));
  }

  const lines = await describeTables(migrated.sql);
  expect(lines).toContain("live_job.task text not null");
  expect(lines).toEqual(await describeTables(declared.sql));
});

test("drizzle-kit's last snapshot is of this schema, so that it generates only what is new", async () => {
  const meta = new URL("migrations/meta/", import.meta.url);
  const last = readdirSync(meta)
    .filter((name) => name.endsWith("_snapshot.json"))
    .sort()
    .at(-1);
  const snapshot = JSON.parse(readFileSync(new URL(last, meta), "utf8"));
  expect(generateDrizzleJson(schema).tables).toEqual(snapshot.tables);
});
