import fc from "fast-check";
import { expect, test } from "vitest";
import { excerpts } from "./excerpt";

const people = Array.from({ length: 400 }, (_, n) => `u${n}@example.com`);

test("a change at the end of a long value is shown", () => {
  const [from, to] = excerpts(people.join(", "), people.with(-1, "new@example.com").join(", "));
  expect(from).toMatch(/^….{30}u399@example\.com$/);
  expect(to).toMatch(/^….{30}new@example\.com$/);
});

test("so are changes that lie far apart", () => {
  const after = people.toSpliced(390, 1).toSpliced(200, 0, "new@example.com").toSpliced(3, 1);
  expect(excerpts(people.join(", "), after.join(", "))).toEqual([
    "…, u3@example.com, …, u390@example.com, …",
    "…, new@example.com, …",
  ]);
});

test("two values that differ never look alike, and are never long", () => {
  const run = fc.tuple(fc.constantFrom("a", "a, ", "b;", "😀", "😁"), fc.constantFrom(1, 2, 40, 1500));
  const text = fc
    .array(run, { maxLength: 4 })
    .map((runs) => runs.map(([unit, n]) => unit.repeat(n)).join(""));
  fc.assert(
    fc.property(text, text, text, text, (start, one, other, end) => {
      fc.pre(one !== other);
      const [from, to] = excerpts(start + one + end, start + other + end);
      return from !== to && from.length < 1100 && to.length < 1100 && !/\p{Surrogate}/u.test(from + to);
    }),
    { seed: 15, numRuns: 500 },
  );
});
