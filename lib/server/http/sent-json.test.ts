import fc from "fast-check";
import { expect, test } from "vitest";
import { sentPayload, sentPayloads } from "./sent-json";

test("finds each payload of a batch, however it is laid out", () => {
  const job = fc.record({ key: fc.string(), payload: fc.jsonValue(), task: fc.constant('"payload":[{,\\') });
  fc.assert(
    fc.property(fc.array(job), fc.constantFrom("", " ", "\t\r"), (jobs, indent) => {
      const expected = jobs.map(({ payload }) => JSON.stringify(payload));
      expect(sentPayloads(JSON.stringify({ jobs }, null, indent))).toEqual(expected);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("reads keys as JSON.parse does", () => {
  expect(sentPayload('{"payload": 1, "p\\u0061yload" : [ 2, "a b" ]}')).toBe('[2,"a b"]');
  expect(sentPayload('\uFEFF{"task": "payload"}')).toBeUndefined();
});
