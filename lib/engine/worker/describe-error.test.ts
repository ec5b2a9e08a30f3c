import { expect, test } from "vitest";
import { errorLines } from "../../model/text/error-text";
import { describeError } from "./describe-error";

const size = (value) => Buffer.byteLength(JSON.stringify(value));

test("inner errors and causes are kept, each with its code and stack", async () => {
  const refused = Object.assign(new Error("connect refused"), { code: "ECONNREFUSED" });
  const thrown = await Promise.any([
    Promise.reject(new TypeError("fetch failed", { cause: refused })),
    Promise.reject("no"),
  ]).catch((error) => error);
  const error = describeError(thrown);
  expect(error).toMatchObject({
    name: "AggregateError",
    errors: [
      {
        name: "TypeError",
        cause: { code: "ECONNREFUSED", stack: expect.stringContaining("describe-error") },
      },
      { message: "no" },
    ],
  });
  expect(errorLines(error).filter((line) => !/^ +at /.test(line))).toEqual([
    "AggregateError: All promises were rejected",
    "  Error 1: TypeError: fetch failed",
    "    Caused by: Error: connect refused",
    "  Error 2: Error: no",
  ]);
});

test("a cycle ends where it closes", () => {
  const [first, data] = [new Error("first"), { n: 1n }];
  data.self = data;
  first.cause = new AggregateError([first, data], "second");
  expect(describeError(first).cause.errors).toEqual([
    { name: "Error", message: "first", stack: expect.stringContaining("circular") },
    { name: "Error", message: "<ref *1> { n: 1n, self: [Circular *1] }" },
  ]);
});

test("a cause that is no error is shown as Node prints it, and in brief", () => {
  const messageOf = (cause) => describeError(new Error("failed", { cause })).cause.message;
  expect(messageOf(new Response("", { status: 503 }))).toMatch(/status.*503/);
  expect(messageOf({ body: Buffer.alloc(2 ** 20), status: 413 })).toMatch(/more bytes>,\s+status: 413/);
});

test("a huge tree fits the limit, keeps the nearest errors, and counts the rest", () => {
  let thrown = new Error("\u0001é".repeat(50_000));
  for (let depth = 0; depth < 50; depth++)
    thrown = new AggregateError(Array(1000).fill(thrown), "x".repeat(100_000), { cause: thrown });
  const error = describeError(thrown);
  expect(size(error)).toBeLessThanOrEqual(65_536);
  expect(error.cause.message).toMatch(/cut from 100000 bytes/);
  expect(error.errors.length).toBeGreaterThan(5);
  expect(error.errors.length + error.omitted).toBe(1000);
});

test("an inner error that cannot be read costs only itself", () => {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  expect(describeError(new AggregateError([proxy, new Error("plain")], "both")).errors).toMatchObject([
    { message: expect.stringContaining("cannot be read") },
    { message: "plain" },
  ]);
});
