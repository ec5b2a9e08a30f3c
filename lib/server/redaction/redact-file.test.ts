import { expect, test } from "vitest";
import { createRedactor } from "../../model/masking/redactor";
import { redactFile } from "./redact-file";

const redactor = createRedactor({ redact: [], reveal: [] });
const many = (make) => Array.from({ length: 20_000 }, (_, n) => make(n));
const row = (n) => ({
  n,
  note: 'é, "quoted", \\',
  password: `hidden ${n}`,
  inner: '{"a":1,"password":"hidden"}',
});

async function partsOf(bytes: Buffer, chunkBytes: number): Promise<Buffer[]> {
  async function* chunks() {
    for (let from = 0; from < bytes.length; from += chunkBytes) yield bytes.subarray(from, from + chunkBytes);
  }
  const parts = [];
  for await (const part of redactFile(chunks(), redactor)) parts.push(part);
  return parts;
}

test.each([
  ["rows", JSON.stringify(many(row))],
  ["indented rows", JSON.stringify(many(row), null, 1).replaceAll('": ', '":\n')],
  ["lines", many((n) => JSON.stringify({ password: `hidden ${n}` })).join("\n")],
  [
    "a secret that is longer than a part",
    JSON.stringify({ password: many((n) => ({ n, is: "hidden" })), rows: many(row) }),
  ],
])("a file of %s is redacted in parts as it would be whole", async (_, text) => {
  const parts = await partsOf(Buffer.from(text), 10_007);
  const redacted = Buffer.concat(parts).toString();
  expect(redacted === redactor.data(text)).toBe(true);
  expect(redacted.includes("hidden")).toBe(false);
  expect(parts.length).toBeGreaterThan(2);
});

test("a file with no secret keeps its bytes, even those that are no UTF-8", async () => {
  const bytes = Buffer.from(JSON.stringify(many((n) => `café number ${n}`)), "latin1");
  expect(Buffer.concat(await partsOf(bytes, 4096)).equals(bytes)).toBe(true);
});
