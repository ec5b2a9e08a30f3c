import { expect, test } from "vitest";
import { holdsText, searchText } from "./search-text";

test("what comes along with copied text is dropped, and the text itself is kept", () => {
  expect(["\uFEFF ORD-1\u200B\n", "a  b", " \t"].map(searchText)).toEqual(["ORD-1", "a  b", ""]);
});

test("a list in the browser is searched in any case, composition and spacing", () => {
  expect(holdsText("Zürich\n  nightly", "ZÜRICH nightly ".normalize("NFD"))).toBe(true);
  expect(holdsText("Zürich", "Zurich")).toBe(false);
});
