import fc from "fast-check";
import { expect, test } from "vitest";
import { indentJson } from "./json-tokens";

const indent = (json: string) =>
  indentJson(json)
    .map((token) => token.text)
    .join("");

test("any JSON is laid out as JSON.stringify would", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => indent(JSON.stringify(value)) === JSON.stringify(value, null, 2)),
    { seed: 1 },
  );
});

test("a number keeps digits that JavaScript would round", () => {
  expect(indent('{"id":9007199254740993}')).toBe('{\n  "id": 9007199254740993\n}');
});
