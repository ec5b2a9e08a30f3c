import { expect, test } from "vitest";
import * as z from "zod";
import { toPayloadSchema } from "../../lib/model/config/payload-schema";
import { fromText, toText } from "./field-text";
import { fieldsOf } from "./schema-fields";

const fields = Object.fromEntries(
  fieldsOf(
    toPayloadSchema(
      z.object({
        customerId: z.string().describe("As in the ledger"),
        top_n: z.number().int().default(10),
        share: z.number().nullable(),
        dry: z.boolean().optional(),
        region: z.enum(["EU", "US"]).meta({ title: "Sales region" }),
        level: z.union([z.literal(1), z.literal(2)]),
        day: z.iso.date(),
        at: z.iso.datetime(),
        period: z.object({ start: z.iso.date(), end: z.iso.date() }),
        ids: z.array(z.number().int()),
        regions: z.array(z.enum(["EU", "US"])),
        filter: z.object({ a: z.string() }),
      }),
    ),
  ).map((field) => [field.key, field]),
);

test("each key of a schema gets a label and the plainest control that fits, the required ones first", () => {
  expect(
    Object.values(fields).map(
      ({ label, kind, list, required }) => `${label}: ${kind}${list ? "s" : ""}${required ? "" : "?"}`,
    ),
  ).toEqual([
    "Customer id: text",
    "Share: number",
    "Sales region: choice",
    "Level: choice",
    "Day: date",
    "At: time",
    "Period: period",
    "Ids: integers",
    "Regions: choices",
    "Filter: json",
    "Top n: integer?",
    "Dry: boolean?",
  ]);
  expect(fields.customerId.description).toBe("As in the ledger");
  expect([fieldsOf(null), fieldsOf(toPayloadSchema(z.string()))]).toEqual([undefined, undefined]);
});

test.each(
  Object.entries({
    customerId: "00123",
    top_n: -5,
    share: 0.25,
    dry: false,
    region: "US",
    level: 2,
    day: "2030-01-31",
    at: "2030-01-31T08:30:00.000Z",
    period: { start: "2030-01-01", end: "2030-01-31" },
    ids: [3, 1000],
    regions: ["EU", "US"],
    filter: { a: "<b>" },
  }),
)("%s comes back from its control unchanged", (key, value) => {
  expect(fromText(fields[key], toText(fields[key], value))).toEqual(value);
  expect(fromText(fields[key], "")).toBeUndefined();
});

test.each([
  ["top_n", "[redacted]"],
  ["customerId", "two\nlines"],
  ["customerId", ""],
  ["share", null],
  ["region", "Mars"],
  ["ids", []],
])("the control of %s does not claim to show %j", (key, value) => {
  expect(toText(fields[key], value)).toBeUndefined();
});

test.each([
  ["share", "1,5", "not a number in plain digits"],
  ["top_n", "9007199254740993", "too large"],
  ["ids", "1\nx", '"x" is not a whole number'],
  ["period", "2030-02-01/2030-01-01", "ends before it starts"],
  ["period", "2030-02-01/", "needs both"],
  ["filter", "{a", "not JSON"],
])("%s refuses %j", (key, text, cause) => {
  expect(() => fromText(fields[key], text)).toThrow(cause);
});
