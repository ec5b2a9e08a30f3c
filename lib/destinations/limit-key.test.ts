import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDatabase } from "../test-support/database";
import { limitKey } from "./limit-key";
import { destinationTarget } from "./model";

let database;
beforeAll(async () => {
  database = await createTestDatabase();
});
afterAll(() => database.drop());

test.each([
  [{ type: "webhook", url: "https://Hooks.Example.com:8443/in?key=1" }, "hooks.example.com:8443"],
  [{ type: "webhook", url: "http://[::1]#top" }, "[::1]"],
  [{ type: "webhook", url: `https://${"a".repeat(300)}/in` }, "a".repeat(200)],
  [{ type: "email", to: ["a@example.com", "b@example.org"] }, "email"],
  [{ type: "file", path: "copy-of-https://example.com/report" }, "file"],
  [null, null],
] as const)("the limit key of destination %#", async (destination, expected) => {
  const { sql } = database;
  const [{ key }] = await sql`
    select ${limitKey(sql)} as key
    from (select ${JSON.stringify(destination)}::text::json as destination, ${destinationTarget(destination)}::text as target) s`;
  expect(key).toBe(expected);
});
