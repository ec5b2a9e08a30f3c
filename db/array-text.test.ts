import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { createTestDatabase } from "../lib/test-support/database";
import { arrayText } from "./array-text";

test("PostgreSQL reads back any texts and nulls", async () => {
  const { sql, drop } = await createTestDatabase({ empty: true });
  onTestFinished(drop);
  const text = fc.string({
    unit: fc.constantFrom('"', "\\", ",", "{", "}", " ", "\n", "NULL", "$&", "💥"),
    maxLength: 3,
  });
  const property = fc.asyncProperty(fc.array(fc.option(text)), async (values) => {
    const rows = await sql`
      select value from unnest(${arrayText(values, () => 1)}::text::integer[], ${arrayText(values, (value) => value)}::text::text[]) as u (one, value)`;
    expect(rows.map((row) => row.value)).toEqual(values);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
