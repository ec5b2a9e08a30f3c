import type { StandardSchemaV1 } from "@standard-schema/spec";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import * as mini from "zod/mini";
import { toPayloadSchema } from "../../../model/config/payload-schema";
import { paramsCheck } from "./check-params";

function fault(schema: StandardSchemaV1, params: unknown): string | undefined {
  return paramsCheck("report", toPayloadSchema(schema))(JSON.stringify(params));
}

test("params that the task would refuse are named, field by field", () => {
  const schema = z.strictObject({
    region: z.enum(["EU", "US"]),
    rows: z.int().min(1).default(10),
    since: z.coerce.date(),
    copy: z.array(z.email()).optional(),
  });
  expect(fault(schema, { region: "EU", since: "2030-01-01" })).toBeUndefined();
  expect(fault(schema, { region: "Mars", rows: 0, copy: ["x"], extra: 1 })).toMatch(
    /^task report would refuse these\. region: .*"EU".*\. rows: .*>=1\. since: is missing\. copy\[0\]: .*"extra"/,
  );
  expect(fault(mini.object({ id: mini.number() }), { id: "1" })).toMatch(/id: expected number/);
  const shapes = z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("a"), a: z.string() }),
    z.object({ kind: z.literal("b"), b: z.number() }),
  ]);
  expect(fault(shapes, { kind: "b" })).toMatch(/these\. b: is missing$/);
});

const tree: z.ZodType = z.object({ below: z.lazy(() => z.array(tree)).optional() });
const LENIENT: [string, z.ZodType, unknown][] = [
  ["a coerced number", z.coerce.number().min(1), "5"],
  ["a coerced date", z.coerce.date().optional(), 0],
  ["a fallback", z.enum(["a"]).catch("a"), 7],
  ["an absent value with a fallback", z.number().catch(1), undefined],
  ["a preprocessed value", z.preprocess((value) => [value].flat(), z.array(z.string())), "one"],
  ["a trimmed text", z.string().trim().max(2).meta({ id: "code" }), " EU "],
  ["a lowered text", z.string().toLowerCase().regex(/^eu$/).nullable(), "EU"],
  ["a pattern with a flag", z.string().regex(/^eu$/i), "EU"],
  ["a Unicode pattern", z.string().regex(/^\p{L}+$/u), "Zürich"],
  ["a local time", z.iso.datetime({ local: true }), "2030-01-01T08:30"],
  ["a URL with spaces around it", z.url().max(19), " https://example.com "],
  ["an id of any version", z.guid(), "12345678-1234-0234-0234-123456789012"],
  ["an address by a looser rule", z.email({ pattern: z.regexes.unicodeEmail }), "ü@example.com"],
  [
    "one of two refined branches",
    z.xor([z.string().refine((text) => text === "a"), z.string().min(2)]),
    "ab",
  ],
  ["a rewritten number", z.number().overwrite(Math.abs).min(0), -1],
  ["a record by numbers", z.record(z.number(), z.string()), { 1: "a" }],
  ["an IPv6 address that ends in an IPv4 one", z.ipv6(), "::ffff:192.0.2.1"],
  ["a range of such addresses", z.cidrv6(), "::ffff:192.0.2.0/120"],
  ["a text that is sought past a line break", z.string().includes("a", { position: 1 }), "b\na"],
  ["a tree", tree, { below: [{ below: [] }] }],
];

test.each(LENIENT)("%s passes, and its neighbour is still checked", (_name, field, value) => {
  const schema = z.object({ field, id: z.number() });
  expect(schema.safeParse({ field: value, id: 1 }).error).toBeUndefined();
  expect(fault(schema, { field: value, id: 1 })).toBeUndefined();
  expect(fault(schema, { field: value, id: "1" })).toMatch(/these\. id: expected number/);
});

test("nothing that the task accepts is refused", () => {
  for (const [, field] of LENIENT) {
    const schema = z.object({ field });
    const check = paramsCheck("report", toPayloadSchema(schema));
    const holds = (value: unknown): boolean => {
      const text = JSON.stringify({ field: value });
      return !schema.safeParse(JSON.parse(text)).success || check(text) === undefined;
    };
    fc.assert(fc.property(fc.option(fc.jsonValue(), { nil: undefined }), holds), { seed: 1, numRuns: 50 });
  }
});

test("another library's schema is taken from its Standard JSON Schema, if it has one", () => {
  const standard = { version: 1, vendor: "other", validate: (value: unknown) => ({ value }) } as const;
  const giving = (input: () => object): StandardSchemaV1 =>
    ({ "~standard": { ...standard, jsonSchema: { input } } }) as StandardSchemaV1;
  const properties = { id: { type: "integer" }, code: { type: "string", maxLength: 2 } };
  const schema = giving(() => ({ type: "object", properties, required: ["id"] }));
  expect(fault(schema, {})).toMatch(/id: is missing/);
  expect(fault(schema, { id: 1, code: " EU " })).toBeUndefined();
  expect(toPayloadSchema({ "~standard": standard })).toBeUndefined();
  expect(toPayloadSchema(giving(() => JSON.parse("cannot convert")))).toBeUndefined();
  expect(
    fault(
      giving(() => ({ if: { type: "object" }, then: false })),
      {},
    ),
  ).toBeUndefined();
});

test("the catalogue gets no default, and no text that it cannot store", () => {
  const schema = z.object({ key: z.string().default("hunter2"), default: z.number() });
  expect(toPayloadSchema(schema)?.properties).toEqual({
    key: { type: "string" },
    default: { type: "number" },
  });
  expect(toPayloadSchema(z.literal("\0"))).toBeUndefined();
});

test("a pattern that backtracks without end is left to the task", () => {
  expect(fault(z.string().regex(/^(a+)+$/), `${"a".repeat(60)}!`)).toBeUndefined();
});
