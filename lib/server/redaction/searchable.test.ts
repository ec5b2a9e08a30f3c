import fc from "fast-check";
import { inspect } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { publishCatalogue } from "../../config/catalogue";
import { configData, parseConfig } from "../../features/parse-config";
import { createRedactor } from "../../model/masking/redactor";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { redactedText, searchable } from "./searchable";

const KEYS = { redact: ["iban", "page_token"], reveal: ["Game_Token", "iban"] };
const redactor = createRedactor(KEYS);
let db: TestDatabase;

beforeAll(async () => {
  db = await createTestDatabase();
  await publishCatalogue(db.sql, configData(parseConfig(KEYS)), "1");
});
afterAll(() => db.drop());

async function inSql(texts: string[], hide = (sql, text) => searchable(sql, text, "§")): Promise<string[]> {
  const rows = await db.sql`
    select ${hide(db.sql, db.sql`text`)} as text
    from json_array_elements_text(${JSON.stringify(texts)}::text::json) as texts (text)`;
  return rows.map(({ text }) => text);
}

const dotNet = (value) =>
  JSON.stringify(value).replace(/\\./g, (escape) => (escape === '\\"' ? "\\u0022" : escape));

const HIDDEN = `password password_hash passwordHash PASSWORD_HASH passwordhash password2 DBPassword PGPASSWORD
  encrypted_password reset_token resetToken token access_tokens accesstoken page_access_token JWTToken x-api-key
  X-API-Key apiKey APIKey apikey STRIPE_API_KEY client_secret secret_id secretAccessKey Authorization set-cookie
  private_key credentials otp_code DATABASE_URL IBAN page_token game_token_2 reset_code SMTP_PASS session_key
  user[password] contraseña_token`
  .split(/\s+/)
  .concat("API Key", "Password (new)");
const SHOWN =
  `max_tokens maxTokens input_tokens tokens nextPageToken next_page_token NextToken continuationToken
  token_count tokenType tokenizer secretary SECRETARY passenger passwordless password_changed_at api_key_id key
  idempotency_key keyboard author footprint BASALT session_id game_token iban_country boarding_pass`
    .split(/\s+/)
    .concat("Token count");

test.each([
  ["JSON", (data) => JSON.stringify(data)],
  ["spaced JSON", (data) => JSON.stringify(data, null, 1)],
  ["quoted JSON", (data) => JSON.stringify({ body: JSON.stringify(data) })],
  ["JSON that .NET has quoted", (data) => dotNet({ body: JSON.stringify(data) })],
  ["JSON that .NET has quoted twice", (data) => dotNet({ body: dotNet({ body: JSON.stringify(data) }) })],
  ["a printed object", (data) => JSON.stringify(`got ${inspect(data)}`)],
  ["a printed object of many lines", (data) => JSON.stringify(inspect(data, { compact: false }))],
  ["a printed map", (data) => JSON.stringify(inspect(new Map(Object.entries(data))))],
])("in %s, views and searches hide the same keys", async (_form, write) => {
  const names = [...HIDDEN, ...SHOWN];
  const texts = names.map((name) => write({ before: "¶", [name]: "§" }));
  for (const results of [texts.map(redactor.data), await inSql(texts)]) {
    expect(names.filter((_, at) => !results[at].includes("§"))).toEqual(HIDDEN);
    expect(results.filter((text) => !text.includes("¶"))).toEqual([]);
  }
});

test("what follows a secret is still shown and found, and so is a flag", async () => {
  const data = { token: { a: ["§"] }, has_password: true, secret: "§", otp: 77, reset_token: null, z: "¶" };
  const texts = [JSON.stringify(data), JSON.stringify(inspect({ ...data, token: "§" }))];
  for (const text of [...texts.map(redactor.data), ...(await inSql(texts))]) {
    expect(text).toMatch(/true.*null.*¶/);
    expect(text).not.toMatch(/[§7]/);
  }
});

test("a printed object is hidden with its label", async () => {
  const circle = { a: "§" };
  const values = [Object.assign(Object.create(null), circle), Object.assign(circle, { circle })];
  const texts = values.map((secrets) => JSON.stringify(inspect({ before: "¶", secrets })));
  for (const text of [...texts.map(redactor.data), ...(await inSql(texts))]) {
    expect(text).toContain("¶");
    expect(text).not.toContain("§");
  }
});

test("a search that stops early has found what it sought", async () => {
  const texts = [
    '{"token":"§","iban":7,"z":"¶"}',
    '{"secrets":{"a":"§"},"z":"¶"}',
    '{"monkey":"¶","iban":"§"}',
  ];
  for (const text of await inSql(texts, (sql, column) => searchable(sql, column, "¶"))) {
    expect(text).toContain("¶");
    expect(text).not.toMatch(/[§7]/);
  }
});

test("a name with escapes is hidden too, and a sentence is left alone", async () => {
  const [escaped, prose] = [String.raw`{"p\u0061ssword":"§"}`, '"Cannot refresh the token: 401, user: 7"'];
  expect([escaped, prose].map(redactor.data)).toEqual([escaped.replace("§", "[redacted]"), prose]);
  expect(await inSql([escaped, prose], redactedText)).toEqual([escaped.replace("§", "[redacted]"), prose]);
});

test("a preview that cuts .NET's quoted JSON hides its secret, and other text keeps its spelling", () => {
  const preview = dotNet({ body: JSON.stringify({ password: "§§§" }) }).slice(0, -11);
  const payload = { note: String.raw`write \u0022 for a quote` };
  const reply = JSON.parse(redactor.reply(JSON.stringify({ preview, payload })));
  expect(preview).toContain("§");
  expect(reply).toEqual({ preview: expect.not.stringContaining("§"), payload });
});

test("no wrapping, printing or cut lets a view or a search see a secret", async () => {
  const noise = fc.string({ unit: fc.constantFrom(..."\"\\{]:, \na'`>", "token") });
  const wrappings = fc.array(fc.constantFrom("object", "array", "quote"), { maxLength: 3 });
  const cases = fc.sample(fc.tuple(noise, fc.boolean(), fc.boolean(), wrappings, fc.nat(200)), {
    seed: 7,
    numRuns: 500,
  });
  const stored = cases.map(([more, isNested, isPrinted, kinds]) => {
    const data = { before: more, resetToken: isNested ? { a: [more, "§"] } : `${more.repeat(9)}§` };
    const wrap = (inner, kind) =>
      kind === "quote" ? JSON.stringify(inner) : kind === "array" ? [more, inner] : { a: inner };
    return JSON.stringify(isPrinted ? { log: inspect(data) } : kinds.reduce(wrap, data));
  });
  const cut = stored.map((text, at) => text.slice(0, cases[at][4]));
  const replies = stored.map((text, at) =>
    redactor.reply(`{"preview":${JSON.stringify(cut[at])},"payload":${text}}`),
  );
  for (const reply of replies) expect(JSON.stringify(JSON.parse(reply))).not.toContain("§");
  for (const text of await inSql([...stored, ...cut])) expect(text).not.toContain("§");
});

test("a reply leaves an error's preview as SQL made it, so that it works as a filter", async () => {
  const data = { password: "§", note: "¶" };
  const errors = [JSON.stringify(data), inspect(data), JSON.stringify(JSON.stringify(data))];
  const previews = await inSql(
    errors.map((text) => `Refused ${text}`),
    redactedText,
  );
  expect(previews[0]).toBe('Refused {"password":"[redacted]","note":"¶"}');
  expect(JSON.parse(redactor.reply(JSON.stringify(previews)))).toEqual(previews);
});
