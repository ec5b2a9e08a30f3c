import { expect, test } from "vitest";
import { codeBlock, table, text } from "./markdown";

test.each([
  ["send_mail-2 took 1.5 s", "send_mail-2 took 1.5 s"],
  ["*a* _b_ ~c~ `d` $e$ \\", "\\*a\\* \\_b\\_ \\~c\\~ \\`d\\` \\$e\\$ \\\\"],
  ["<img src=x> &lt;", "&lt;img src=x&gt; &amp;lt;"],
  ["![a](https://evil.example)", "!\\[a\\](`https://evil.example`)"],
  ["Ask www.evil.example, a@b.example or @all.", "Ask `www.evil.example`, `a@b.example` or `@all`."],
  ["a\r\n# b\u2028c", "a \\# b c"],
  ["    - a", "\\- a"],
  ["1. a", "1\\. a"],
])("%j stays text", (words, markdown) => expect(text(words)).toBe(markdown));

test("no text ends its cell or its block", () => {
  expect(table(["A"], [["x|https://a.example|\ny"]])).toBe(
    "| A |\n| --- |\n| x\\|`https://a.example`\\| y |",
  );
  expect(codeBlock(["```", "<b>"])).toBe("````text\n```\n<b>\n````");
});
