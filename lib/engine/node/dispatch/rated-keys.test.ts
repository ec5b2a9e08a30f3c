import { expect, test } from "vitest";
import { RatedKeys, SURVEY_PAGE } from "./rated-keys";

const spent = (key, freesInMs) => ({
  key,
  waits: true,
  starts: 0,
  places: null,
  freesInMs,
  unsettled: false,
});

test("of 10,000 keys, a claim is told only of those whose windows have room, and of new ones", () => {
  const keys = new RatedKeys({ max: 1, per: 60_000 });
  const all = Array.from({ length: 10_000 }, (_, n) => String(n));
  keys.see(0, all);
  keys.note(
    { priority: 0, keyOf: {}, named: all.map((key) => spent(key, 1000 + ((Number(key) * 7919) % 10_000))) },
    0,
  );
  keys.see(0, ["5", "new"]);
  expect(keys.name(100, 999).names).toEqual(["new"]);
  expect(keys.name(100, 1002).names.map((key) => (Number(key) * 7919) % 10_000)).toEqual([NaN, 0, 1, 2]);
  expect(keys.nextAt).toBe(1003);
});

test("a key is offered at its most urgent priority, and forgotten once it has no job", () => {
  const keys = new RatedKeys({ max: 5, per: 1000 });
  keys.see(3, ["a", "b"]);
  keys.see(-1, ["b"]);
  const empty = (key) => ({ ...spent(key, null), waits: false, starts: 5 });
  expect(keys.name(9, 0)).toMatchObject({ priority: -1, names: ["b"] });
  keys.note({ priority: -1, keyOf: {}, named: [empty("b")] }, 0);
  expect(keys.name(9, 0)).toMatchObject({ priority: 3, names: ["a", "b"] });
  keys.note({ priority: 3, keyOf: {}, named: ["a", "b"].map(empty) }, 0);
  expect(keys.name(9, 0).names).toEqual([]);
});

test("arrivals that were missed during a survey have it run again", () => {
  const keys = new RatedKeys({ max: 1, per: 1000 });
  const page = Array.from({ length: SURVEY_PAGE }, (_, n) => ({ priority: 0, key: String(n) }));
  const start = keys.nextPage(0);
  keys.notePage(page, 0);
  keys.surveyAgain();
  expect(keys.nextPage(0)).toBe(page.at(-1));
  keys.notePage([], 0);
  expect(keys.nextPage(0)).toBe(start);
  keys.notePage([], 0);
  expect(keys.nextPage(0)).toBeUndefined();
});
