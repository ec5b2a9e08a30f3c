import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDatabase } from "../../test-support/database";
import { outgoingReport } from "../../test-support/outgoing-report";
import { createProject } from "../../test-support/project";
import { createSender } from "./sender";

let db, folder;
beforeAll(async () => {
  [db, folder] = [await createTestDatabase(), createProject({ "out/keep": "" })];
  await db.sql`insert into signalbox.ownership values (10, 'ann'), (11, 'ann'), (20, 'bob')`;
});
afterAll(async () => {
  folder.remove();
  await db.drop();
});

const write = (path, more) =>
  createSender({ file: { root: "out" } }, folder.path("."))
    .send({ path }, outgoingReport(more), db)
    .then(
      () => "written",
      (error) => error.code,
    );
const ofAnalyst = (subscriptionId, more) => ({ subscriptionId, ofAnalyst: true, ...more });

test("a column's value is one segment of a path", async () => {
  for (const [id, x] of ["../up", "..", "a\\b"].entries())
    await write("rows/{x}/", { id: `${id}`, row: { x } });
  expect(readdirSync(folder.path("out/rows")).sort()).toEqual([".._up", "a_b", "report"]);
});

test("of the rows that come to one path only one is written, which may be written again", async () => {
  const rows = ["A/B", "A:B", "A_B"].map((x, id) => ({ id: `${id}`, row: { x }, body: Buffer.from(x) }));
  const outcomes = await Promise.all(rows.map((row) => write("{x}.csv", row)));
  expect(outcomes.toSorted()).toEqual(["path-clash", "path-clash", "written"]);
  const first = rows[outcomes.indexOf("written")];
  expect(readFileSync(folder.path("out/A_B.csv"))).toEqual(first.body);
  expect(await write("{x}.csv", first)).toBe("written");
  expect(await write("{x}.csv", { id: "9", row: { x: "A_B" }, dueAt: new Date("2031-01-01") })).toBe(
    "written",
  );
});

test("an analyst replaces only their own files, and keeps no operator's report out", async () => {
  const later = { dueAt: new Date("2031-01-01") };
  writeFileSync(folder.path("out/found.csv"), "");
  await write("operator.csv");
  expect([
    await write("found.csv", ofAnalyst("10")),
    await write("found.csv", ofAnalyst("10")),
    await write("operator.csv", ofAnalyst("10", later)),
    await write("operator.csv"),
    await write("ann.csv", ofAnalyst("10")),
    await write("ann.csv", ofAnalyst("11", later)),
    await write("ann.csv", ofAnalyst("20", later)),
    await write("ann.csv"),
  ]).toEqual([
    "path-taken",
    "path-taken",
    "path-taken",
    "written",
    "written",
    "written",
    "path-taken",
    "written",
  ]);
});
