import { expect, test } from "vitest";
import { merge, percentile, record } from "./histogram";

test("two nodes' histograms merge into percentiles within 10% of the true ones", () => {
  const [odd, even] = [{}, {}];
  for (let ms = 1; ms <= 10_000; ms++) record(ms % 2 ? odd : even, ms);
  const both = merge(odd, even);
  for (const fraction of [0.01, 0.5, 0.95, 0.99]) {
    expect(Math.abs(percentile(both, fraction) / (fraction * 10_000) - 1)).toBeLessThan(0.1);
  }
  expect(percentile({}, 0.5)).toBeNull();
});
