import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { features } from "../../features";
import { createTestDatabase } from "../../test-support/database";
import { startLocalConsole } from "../../test-support/local-console";
import { openApiDocument } from "../openapi/document";
import { encodeCursor } from "../paging";
import { loadRoutes } from "../routes";

const routes = await loadRoutes(features);

let db, local;
beforeAll(async () => {
  db = await createTestDatabase();
  await db.sql`select signalbox.enqueue('task', '{}') from generate_series(1, 3)`;
  local = await startLocalConsole(db.url);
});
afterAll(() => local.stop().then(db.drop));

const EDGES = [
  ..."0 1 -1 1.5 1e9 NaN 2147483648 9223372036854775807 9223372036854775808 true false all due finished".split(
    " ",
  ),
  ..."failed ready,failed , % _ \\ ' \" {a} 1ms 10s 9999999d \0 \u{1F6A6} __proto__ UTC Mars/Olympus".split(
    " ",
  ),
  ..."2030-01-31T08:30:00Z 0000-01-01T00:00:00Z 9999-12-31T23:59:59-23:59 2030-02-30T00:00:00Z infinity".split(
    " ",
  ),
  "",
  " ",
  "* * * * *",
  "x".repeat(300),
];
const edge = fc.constantFrom(...EDGES);
const part = fc.oneof(
  edge,
  fc.constantFrom(
    null,
    0,
    -1,
    1.5,
    2 ** 31,
    1e300,
    "2030-01-31 08:30:00.123456+00",
    "2030-13-45 00:00:00+00",
  ),
);
const cursor = fc.oneof(part, fc.array(part, { maxLength: 4 })).map(encodeCursor);

const { paths } = openApiDocument(routes, "cookie", []) as { paths: object };
const lists = Object.entries(paths).flatMap(([path, { get }]) => {
  const names = (get?.parameters ?? []).filter((each) => each.in === "query").map(({ name }) => name);
  return names.length ? [[path.replace("/api/v1", "").replace(/\{\w+\}/g, "1"), names]] : [];
});

test.each(lists)("no filter or cursor makes %s fail", async (path, names) => {
  const pair = fc
    .constantFrom(...names)
    .chain((name) => fc.tuple(fc.constant(name), name === "cursor" ? cursor : edge));
  const paged = names.includes("cursor") ? [fc.tuple(fc.tuple(fc.constant("cursor"), cursor))] : [];
  const property = fc.asyncProperty(
    fc.oneof(fc.array(pair, { minLength: 1, maxLength: 2 }), ...paged),
    async (pairs) => {
      const { status, body } = await local.api.request("GET", `${path}?${new URLSearchParams(pairs)}`);
      expect([200, 400, 404], JSON.stringify(body)).toContain(status);
    },
  );
  await fc.assert(property, { seed: 9, numRuns: Number(process.env.FUZZ_RUNS ?? 25) });
});
