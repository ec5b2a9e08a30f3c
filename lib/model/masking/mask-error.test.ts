import { expect, test } from "vitest";
import { maskError } from "./mask-error";

test.each([
  ["No answer from https://crm.example.com/v1/users/7?key=abc.", "No answer from https://crm.example.com/…."],
  ['Fetch of "http://me:pw@127.0.0.1:81?k=1" failed', 'Fetch of "http://127.0.0.1:81/…" failed'],
  ["postgres://app:pw@db/shop is down", "postgres://db/… is down"],
  ["api.example.com/users/ann answered 500", "api.example.com/… answered 500"],
  ["Cannot POST /hooks/x9", "Cannot POST /…"],
  ["404 for /users/ann?full=1", "404 for /…"],
  [
    "Failed query: update card set pin = '12 34' where id = 7",
    "Failed query: update card set pin = ? where id = ?",
  ],
  [
    "Failed query: select a from b where c = $1\nparams: ann",
    "Failed query: select a from b where c = $1\nparams: …",
  ],
  ['invalid input syntax for type integer: "ann"', 'invalid input syntax for type integer: "…"'],
  ["Key (email)=(ann@example.com) already exists.", "Key (email)=(…) already exists."],
  [`Unexpected token 'a', "ann" is not valid JSON`, `Unexpected token 'a', "…" is not valid JSON`],
])("%s", (message, masked) => {
  expect(maskError(message)).toBe(masked);
  expect(maskError(masked)).toBe(masked);
});

test.each([
  "connect ECONNREFUSED 127.0.0.1:25",
  "ENOENT: no such file or directory, open '/var/data/rates.csv'",
  'duplicate key value violates unique constraint "user_email"',
  "Cannot read properties of undefined (reading 'total')",
  "Could not update 3 of 4 rows, at shop.v2/tasks/send.ts:14",
  "https://crm.example.com answered 503",
])("keeps %s", (message) => expect(maskError(message)).toBe(message));

test("a payload's values go, and the words and numbers that they only resemble stay", () => {
  const payload = { to: "ann@example.com", n: 5, user: { name: "bob", mode: "refused", note: 'a "b" c d' } };
  expect(maskError("Mail to ann@example.com was refused 5 times", payload)).toBe(
    "Mail to … was refused 5 times",
  );
  expect(maskError(`Bad ${JSON.stringify(payload)}`, payload)).toBe(
    'Bad {"to":"…","n":…,"user":{"name":"…","mode":"…","note":"…"}}',
  );
});
