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
  ["update users\n set a = 1,\n token = 'abc123secret'", "update users\n set a = ?,\n token = ?"],
  [
    String.raw`{"sql":"update users u\n set token = 'abc'"}`,
    String.raw`{"sql":"update users u\n set token = ?"}`,
  ],
  ["select a,\n 'x'\nfrom b\nlimit 5", "select a,\n ?\nfrom b\nlimit ?"],
  ["select a from b join c on d = 7", "select a from b join c on d = ?"],
  ["call pay('ann', 500)", "call pay(?, ?)"],
  ["Failed: ALTER ROLE ann PASSWORD 'x'", "Failed: ALTER ROLE ann PASSWORD ?"],
  ["set local app.user to 'ann'", "set local app.user to ?"],
  ["Could not delete from t where lower(a) = 'x'", "Could not delete from t where lower(a) = ?"],
  ["insert into t values ('https://a.example/b',5, 'x')", "insert into t values (?,?, ?)"],
  [`"select * from a" didn't run, nor call b('x')`, `"select * from a" didn't run, nor call b(?)`],
  ["select 1; see http://127.0.0.1/a", "select ?; see http://127.0.0.1/…"],
  ['invalid input syntax for type uuid: "a\nb"', 'invalid input syntax for type uuid: "…"'],
  ["Failed to fetch /api/users/42/reset/abcdef", "Failed to fetch /…"],
  ["404: /users/ann@x.com/orders", "404: /…"],
  ["No route (path=/users/ann.smith), code 404", "No route (path=/…), code 404"],
  ["410 for /api/users/42/invoice.pdf and v1/users/42", "410 for /… and v1/…"],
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
  "Could not select a carrier from 3 offers: it's closed, code 503",
  "select a carrier from the list: it's closed, code 503",
  "Could not delete from the cart: it's locked, code 423",
  "Failed to insert into 3 lists, code 503",
  "Could not create user 42 in 'eu', code 503",
  "Failed to call fetch(): code 503",
  "EACCES: permission denied, mkdir '/data/out'",
  "Cannot read /app/rates.csv or /etc/hosts, at /app/tasks/send.ts:14:2",
  "Expected text/html and/or 3 / 4 to match /^a+$/",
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

const LETTER = "Dear Ann Smith, it's\nat https://clinic.example/r/77 or select 1";

test.each([
  ["that has a URL and SQL", LETTER, `Cannot send: ${LETTER} (503)`, "Cannot send: … (503)"],
  ["on one line", LETTER, `Cannot send: ${LETTER.replace("\n", " ")}`, "Cannot send: …"],
  ["in SQL", LETTER, `call send('${LETTER.replace("'", "''")}', 'x')`, "call send(?, ?)"],
  ["that is cut short", LETTER, `Cannot send: ${LETTER.slice(0, 18)}... (503)`, "Cannot send: …... (503)"],
  ["that is cut off", LETTER, "Cannot send: Dear Ann", "Cannot send: …"],
  ["that is long", LETTER.repeat(100), `Cannot send: ${LETTER.repeat(100)}`, "Cannot send: …"],
  ["that is long and the whole message", LETTER.repeat(100), LETTER.repeat(100), "…"],
  [
    "that is a URL",
    "https://me:pw@a.example/r/77",
    "https://me:pw@a.example/r/77 is down",
    "https://a.example/… is down",
  ],
  ["that is a host", "a.example", "a.example/r/77 is down", "…/… is down"],
  ["that names a table", "app_users", "update app_users set a = 'x'", "update … set a = ?"],
])("a value %s is masked", (_, body, message, masked) => expect(maskError(message, { body })).toBe(masked));

test("repetitive text is masked quickly", () => {
  const began = performance.now();
  for (const part of ["select ", "update a ", "where (", " ", "\\n", "/a", "(/", "a.", '"a', "a", "1"])
    maskError(`select ${part.repeat(4000)}`, [`${part.repeat(20)}!`]);
  expect(performance.now() - began).toBeLessThan(2000);
});
