import { expect, test } from "vitest";
import { maskStep } from "./mask-step";

const many = Array.from({ length: 5000 }, (_, n) => ({ n }));

test.each([
  ["charge", { order: 7, note: "at the door" }, "charge"],
  ["send-17", {}, "send-#"],
  ["send-0b1e6f1c-52aa-4c1d-9d3e-7a1f0c2b9e44", {}, "send-#"],
  ["send-bo", { user: "bo" }, "send-…"],
  ["sendBob", { user: "bob" }, "send…"],
  ["greet-ann-lee", { user: { name: "Ann Lee" } }, "greet-…"],
  ["mail-ann", { to: "ann@example.com" }, "mail-…"],
  ["mail:zed@example.com", {}, "mail:…"],
  ["syncacme", { tenant: "ACME" }, undefined],
  ["通知-田中", { name: "田中" }, "通知-…"],
  ["send-zed", { users: [...many, { name: "zed" }] }, "send-…"],
  ["acme", { tenant: "acme" }, undefined],
])("a finding quotes step %s without its job's data", (name, payload, shown) => {
  expect(maskStep(name, payload)).toBe(shown);
});
