import { expect, test } from "vitest";
import { maskSql } from "./mask-sql";

const CASES = [
  ["update users set password_hash='§''§' where id=7", "update users set password_hash=? where id=?"],
  [String.raw`select E'§\'§\\', e'§', a`, "select ?, ?, a"],
  [String.raw`select '§\\', '§\§', a`, "select ?, ?, a"],
  ["select E'§' -- §\n '§\\'§', a", "select ?, a"],
  ["select U&'§' uescape '§', B'77', x'77', N'§', date'§'", "select ? uescape ?, ?, ?, ?, date?"],
  ["select $$§'§$$, $é1$§$$§$é1$, a", "select ?, ?, a"],
  ["select 77, -7.7e-7, .7, 7., 0x7F, 7_7, a[7:7]", "select ?, -?, ?, ?, ?, ?, a[?:?]"],
  ["select /* § /* § */ '§ */ a -- §'\n, b", "select /* ? */ a -- ?\n, b"],
  [
    `select "it's 1", a$b$, t1.c2, $1, '--§', '/*§' from é1`,
    `select "it's 1", a$b$, t1.c2, $1, ?, ? from é1`,
  ],
  // Without standard_conforming_strings, the string goes on.
  [String.raw`select '§\'§', a`, "select ?"],
];

test.each(CASES)("%s is masked, wherever it is cut off", (sql, masked) => {
  expect(maskSql(sql)).toBe(masked);
  for (let end = 0; end < sql.length; end++) expect(maskSql(sql.slice(0, end))).not.toMatch(/[§7]/);
});
