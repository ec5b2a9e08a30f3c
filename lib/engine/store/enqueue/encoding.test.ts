import { isUtf8 } from "node:buffer";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readJobs } from "..";
import { addNode, claimJobs, payloadOf } from "../../../test-support/claims";
import { createTestDatabase } from "../../../test-support/database";

// A SQL_ASCII database stores any bytes as text.
let db, sql;
beforeAll(async () => void ({ sql } = db = await createTestDatabase({ encoding: "SQL_ASCII" })));
afterAll(() => db.drop());

const text = (bytes) => sql`convert_from(decode(${bytes.toString("hex")}, 'hex'), 'SQL_ASCII')`;
const latin1 = () => text(Buffer.from("café", "latin1"));

test("a rule's payload that is not UTF-8 fails its own job, and holds up no other", async () => {
  await addNode(sql);
  const fire = (name, count) => sql`
    select signalbox.enqueue_rule_job('r', 'ruled', false, 1, json_build_object('name', ${name}))
    from generate_series(1, ${count}::int)`;
  await fire(latin1(), 1);
  await fire(text(Buffer.from("café 東京 😀")), 20);
  const jobs = await claimJobs(sql, { nodeId: "1", claim: "1" }, [{ task: "ruled", count: 21 }]);
  expect(jobs.map(payloadOf)).toEqual(Array(20).fill({ name: "café 東京 😀" }));
  expect(await readJobs(sql, { state: "failed" }, ["payload", "error"])).toMatchObject([
    { payload: { name: "caf?" }, error: { name: "RuleEncodingError" } },
  ]);
});

test("an enqueue from SQL refuses text that is not UTF-8", async () => {
  const object = () => sql`jsonb_build_object('key', ${latin1()})`;
  for (const args of [latin1(), sql`'t', ${object()}`, sql`'t', '{}', ${object()}`])
    await expect(sql`select signalbox.enqueue(${args})`).rejects.toThrow("text that is not UTF-8");
  await sql`select signalbox.enqueue('t', '"café"', '{"key": "café"}')`;
});

test("a long concurrency key is not cut within a character", async () => {
  const keyOf = async (key) =>
    (await sql`select signalbox.key_at(json_build_object('k', ${key}::text), 'k') as key`)[0].key;
  expect(await keyOf("東".repeat(100))).not.toBe(await keyOf("東".repeat(101)));
});

test("text counts as UTF-8 just when it is", async () => {
  const edges = "41 7f 80 8f 90 9f a0 bf c1 c2 df e0 e1 ed ef f0 f1 f4 f5".split(" ");
  const samples = edges.flatMap((first) =>
    ["", ...edges].flatMap((second) =>
      ["", "41", "80", "80bf", "bf8080"].map((rest) => first + second + rest),
    ),
  );
  const rows = await sql`
    select hex from unnest(${samples}::text[]) as hex where signalbox.is_utf8(convert_from(decode(hex, 'hex'), 'SQL_ASCII'))`;
  expect(rows.map(({ hex }) => hex)).toEqual(samples.filter((hex) => isUtf8(Buffer.from(hex, "hex"))));
});
