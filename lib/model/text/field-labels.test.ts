import { expect, test } from "vitest";
import { inLabels, nameOfLabel } from "./field-labels";

const FIELDS = [
  { label: "Starts", names: ["rateLimit.max"] },
  { label: "In any span of", names: ["rateLimit.per"] },
  { label: "Recipients", names: ["destination.to"] },
  { label: "Secret", names: ["destination.secret"] },
  { label: "Params", names: ["params"] },
  { label: "Task", names: ["task"] },
];

test.each([
  ["rateLimit.per: too long", "In any span of: too long"],
  ["rateLimit: is needed", "Starts: is needed"],
  ["destination.to[1]: is no address", "Recipients (item 2): is no address"],
  ["params.region.id: expected a number", "Params (region.id): expected a number"],
  ["params holds the number 1", "Params holds the number 1"],
  ["A new URL needs destination.secret again.", "A new URL needs “Secret” again."],
  ['task: "a; params: destination.to" is unknown', 'Task: "a; params: destination.to" is unknown'],
  ["task mail is paused", "task mail is paused"],
  ["See deliveries.webhook.allowEnv.", "See deliveries.webhook.allowEnv."],
])("%j is said as %j", (refusal, said) => {
  expect(inLabels(refusal, FIELDS).message).toBe(said);
});

test("each field is given its own problem", () => {
  const { message, faults } = inLabels("rateLimit.max: too many; say less; rateLimit.per: too long", FIELDS);
  expect(message).toBe("Starts: too many; say less; In any span of: too long");
  expect([...faults].map(([{ label }, fault]) => [label, fault])).toEqual([
    ["Starts", "too many; say less"],
    ["In any span of", "too long"],
  ]);
});

test("a label stands for the field of the same name", () => {
  expect(["Name", "Run at"].map(nameOfLabel)).toEqual(["name", "runAt"]);
});
