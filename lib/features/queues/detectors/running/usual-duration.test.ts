import { expect, test } from "vitest";
import { record } from "../../../../model/histogram";
import { usualOf } from "./usual-duration";

test.each([
  ["killed", { completed: 10, failed: 0 }, 240_000],
  ["timed out", { completed: 10, failed: 8 }, 1_800_000],
  ["failed at once", { completed: 10, failed: 8 }, 1],
])("attempts that were %s do not change what is usual", (_, counts, otherMs) => {
  const durations = {};
  for (let n = 0; n < 18; n++) record(durations, n < 10 ? 5000 : otherMs);
  expect((usualOf([{ ...counts, durations }], 1_800_000)?.ms ?? 0) / 5000).toBeCloseTo(1, 0);
});
