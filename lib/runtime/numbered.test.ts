import fc from "fast-check";
import { expect, test } from "vitest";
import { Numbered } from "./numbered";

test("it holds what a Map would, whatever comes and goes", () => {
  const step = fc.record({ add: fc.nat(400), from: fc.nat(2000), remove: fc.nat(600) });
  const property = fc.property(fc.array(step, { maxLength: 8 }), (steps) => {
    const [items, model] = [new Numbered(), new Map()];
    for (const { add, from, remove } of steps) {
      for (let n = 0; n < add; n++) {
        model.set(items.next, `item ${items.next}`);
        items.add(`item ${items.next}`);
      }
      const first = from % (items.next + 1);
      for (let number = first; number < first + remove; number++) {
        items.delete(number);
        model.delete(number);
      }
      expect([items.size, items.oldest, ...items.values()]).toEqual([
        model.size,
        [...model.keys()][0] ?? items.next,
        ...model.values(),
      ]);
    }
  });
  fc.assert(property, { seed: 4, numRuns: 100 });
});
