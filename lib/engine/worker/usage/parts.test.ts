import { expect, test } from "vitest";
import { Parts } from "./parts";

test("of 10,000 hosts few are named, the busiest among them, and no time is lost", () => {
  const parts = new Parts();
  for (let n = 0; n < 10_000; n++) {
    parts.add(`hcustomer-${n}.example`, 2);
    parts.add("hcrm.example", 1);
  }
  const kept = new Map(parts);
  expect(kept.size).toBeLessThanOrEqual(200);
  expect(kept.get("hcrm.example")).toBe(10_000);
  expect([...kept.values()].reduce((sum, ms) => sum + ms)).toBe(30_000);
});
