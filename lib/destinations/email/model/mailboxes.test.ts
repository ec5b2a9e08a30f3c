import { expect, test } from "vitest";
import { recipientsSchema } from "./email";
import { parseMailboxes } from "./mailboxes";

const [a, b] = ["a@example.com", "b@example.com"];

test.each([
  [`${a}\n${b}`, ["", ""]],
  [`${a},\r\n\r\n${b};\r\n`, ["", ""]],
  [`${a}\t${b}`, ["", ""]],
  [`${a} ${b}`, ["", ""]],
  [`Doe, Jo <${a}>; Roe, Al <${b}>`, ["Doe, Jo", "Roe, Al"]],
  [`Doe, Jo <${a}>, Roe, Al <${b}>`, ["Doe, Jo", "Roe, Al"]],
  [`Doe, Jo <${a}> Al <${b}>`, ["Doe, Jo", "Al"]],
  [`St. John, Jo (Sales, EU) <${a}>\n${b}`, ["St. John, Jo (Sales, EU)", ""]],
  [`${a}, Roe, Al <${b}>`, ["", "Roe, Al"]],
  [`"Sales; EU, all" <${a}>; jo.doe <${b}>`, ["Sales; EU, all", "jo.doe"]],
  [`'${a}'; ${b} <${b}>`, ["", ""]],
  [`${a}<mailto:${a}>; '${b}' <${b}>`, ["", ""]],
  [
    [`Doe, Jo <${a}>`, b],
    ["Doe, Jo", ""],
  ],
])("%j is two recipients", (to, [first, second]) => {
  expect(recipientsSchema.parse(to)).toEqual(to);
  expect(parseMailboxes(to)).toEqual([
    { name: first, address: a },
    { name: second, address: b },
  ]);
});

test.each([
  [`sales.example.com, Jo <${a}>`, "sales.example.com"],
  [`sales, ${a}`, "sales"],
  [`sales, <${a}>`, "sales"],
  [`Doe, Jo; Roe, Al <${b}>`, "Doe"],
  [`Doe\nAl <${b}>`, "Doe"],
  [`${a} <${b}>`, `${a} <${b}>`],
  [`${a}\r\nBcc: ${b}`, `Bcc: ${b}`],
])("no recipient of %j is dropped as if it were a name", (to, wrong) => {
  expect(recipientsSchema.safeParse(to).error?.issues[0]?.message).toContain(
    `"${wrong}" is not an email address`,
  );
});

test("other control characters are refused", () => {
  expect(recipientsSchema.safeParse(`Jo\x1b <${a}>`).error?.issues[0]?.message).toMatch(/control character/);
});
