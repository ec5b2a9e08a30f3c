import { expect, test } from "vitest";
import { foldRepeats } from "./fold-repeats";

test("repeats fold, but not across the cut or a change of level", () => {
  const line = { at: "2030-01-01T00:00:00Z", level: "info", message: "Testing" } as const;
  const folded = foldRepeats([line, line, { ...line, cut: 9 }, line, line, line, { ...line, level: "warn" }]);
  expect(folded.map(({ times }) => times)).toEqual([2, 1, 3, 1]);
});
