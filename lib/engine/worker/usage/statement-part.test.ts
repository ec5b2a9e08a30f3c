import fc from "fast-check";
import { expect, test } from "vitest";
import { nameStatement } from "./statement-part";

test.each([
  ["select *\n  from t where a = $1 and b = 'x''y' -- secret", "select * from t where a = ? and b = ? -- ?"],
  ["select from t1 where id in ($1, $2, $3) limit 50", "select from t1 where id in (?) limit ?"],
  ["select $1::int, $2::text from customers where id = $3", "select ?::int from customers where id = ?"],
  ["insert into t (a, b) values ($1, $2), ($3, $4), (5, 'six')", "insert into t (a, b) values (?)"],
  ["select $tag$ secret $tag$ || E'se\\'cret' /* secret */", "select ? || ? /* ? */"],
])("%j is named %j", (text, name) => expect(nameStatement(text)).toBe(name));

test("whatever its values are, and however many, a statement has one name", () => {
  const literal = fc.oneof(
    fc.string({ unit: "binary" }).map((text) => `'${text.replaceAll("'", "''")}'`),
    fc.nat().map(String),
  );
  fc.assert(
    fc.property(fc.array(literal, { minLength: 1 }), (values) => {
      expect(nameStatement(`delete from t where a in (${values.join(", ")})`)).toBe(
        "delete from t where a in (?)",
      );
    }),
    { seed: 18 },
  );
});

test("a long statement keeps its end, and one that is cut inside a literal shows none of it", () => {
  const columns = Array.from({ length: 200 }, (_, n) => `column_${n}`).join(", ");
  expect(nameStatement(`select ${columns} from orders where id = 1`)).toMatch(
    /^select .* … .* from orders where id = \?$/,
  );
  expect(nameStatement(`select '${"secret ".repeat(5000)}'`)).toBe("select ? …");
});
