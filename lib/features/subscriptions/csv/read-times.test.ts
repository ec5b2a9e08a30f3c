import { expect, test } from "vitest";
import { readDate, readSpan } from "./read-times";

test.each(["2030-02-01", "2030/2/1", "01.02.2030", "1 Feb 2030", "01-feb-2030", "February 1, 2030"])(
  "%s is the first of February",
  (cell) => {
    expect([readDate(cell), readDate(`${cell} 8:30`)]).toEqual(["2030-02-01", "2030-02-01T08:30:00"]);
  },
);

test("a date that has two readings is refused, and an instant is left as it is", () => {
  for (const cell of ["01/02/2030", "1/31/30", "01-02-2030 08:30"])
    expect(() => readDate(cell)).toThrow("day or its month");
  expect(() => readDate("47514")).toThrow("Format the cell as a date");
  expect(readDate("2030-02-01T08:30:00+01:00")).toBe("2030-02-01T08:30:00+01:00");
});

test("a span is hours and minutes, or has its unit", () => {
  expect(["0:15", "00:15:00", "15m", "36:00:30", "0:00"].map(readSpan)).toEqual([
    900_000, 900_000, 900_000, 129_630_000, 0,
  ]);
});
