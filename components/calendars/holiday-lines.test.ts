import { expect, test } from "vitest";
import { readLines, toLines } from "./holiday-lines";

test("typed and pasted lines are read, in order and once", () => {
  const { holidays } = readLines(
    "2027-12-25\tChristmas Day\r\n\n 2027-05-03, 2027-05-31\n2027-05-03;1. Mai, lieu ",
  );
  expect(toLines(holidays)).toBe("2027-05-03 1. Mai, lieu\n2027-05-31\n2027-12-25 Christmas Day");
});

test.each([
  ["2027-01-01\n03/05/2027", /Line 2: .*does not begin with a date/],
  ["2027-02-30", /no day 2027-02-30/],
  ["2027-12-24 to 2027-12-31", /range/],
])("%j is refused", (text, fault) => expect(readLines(text).fault).toMatch(fault));
