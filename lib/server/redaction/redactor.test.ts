import fc from "fast-check";
import { expect, test } from "vitest";
import { createRedactor } from "../../model/masking/redactor";
import { restoreWith } from "./restore";

const redactor = createRedactor({ redact: ["password", "contraseña", "name", "a.b"], reveal: [] });

test.each([
  ['{"n":12345678901234567890.10,"PassWord" : 7}', '{"n":12345678901234567890.10,"PassWord" : "[redacted]"}'],
  ['[{"password":{"a":["}\\"",1]},"b":2}]', '[{"password":"[redacted]","b":2}]'],
  ['{"CONTRASE\\u00D1A":"x\\\\","c":1}', '{"CONTRASE\\u00D1A":"[redacted]","c":1}'],
  ['{"body":"{\\"password\\":\\"x\\",\\"c\\":1}"}', '{"body":"{\\"password\\":\\"[redacted]\\",\\"c\\":1}"}'],
  ['{"password":"cut o', '{"password":"[redacted]"'],
  ['{"names":1,"axb":"password"}', '{"names":1,"axb":"password"}'],
])("%s is shown as %s", (stored, shown) => {
  expect(redactor.data(stored)).toBe(shown);
});

test("a reply keeps its own fields, whatever their names", () => {
  const reply = {
    name: "mail",
    payload: { name: "x" },
    payloadPreview: '{"name":["cut o…',
    next: { name: "y" },
  };
  expect(JSON.parse(redactor.reply(JSON.stringify(reply)))).toEqual({
    ...reply,
    payload: { name: "[redacted]" },
    payloadPreview: '{"name":"[redacted]"',
  });
});

test("a secret is hidden however it is wrapped, quoted and cut, and the reply stays JSON", () => {
  const text = fc.string({ unit: fc.constantFrom('"', "\\", "{", "]", ":", ",", " ", "\n", "a", "\0") });
  const steps = fc.array(fc.tuple(fc.constantFrom("object", "array", "quote"), text), { maxLength: 5 });
  fc.assert(
    fc.property(text, fc.boolean(), steps, fc.nat(300), (noise, nested, wrappings, cut) => {
      const payload = wrappings.reduce<unknown>(
        (inner, [kind, more]) =>
          kind === "quote"
            ? more + JSON.stringify(inner)
            : kind === "array"
              ? [more, inner]
              : { [more]: inner },
        { before: noise, password: nested ? { [noise]: [noise, "§"] } : `${noise}§`, after: "¶" },
      );
      const stored = JSON.stringify(payload);
      const shown = redactor.reply(JSON.stringify({ preview: stored.slice(0, cut), payload }));
      expect(shown).not.toContain("§");
      const edited = JSON.stringify({ kept: JSON.parse(shown).payload, added: 1 });
      expect(edited).toContain("¶");
      expect(restoreWith(redactor, edited, `{"kept":${stored}}`, "payload")).toBe(
        `{"kept":${stored},"added":1}`,
      );
    }),
    { seed: 7, numRuns: 500 },
  );
});

test("a marker keeps the stored value although its key has since been revealed", () => {
  const revealing = createRedactor({ redact: [], reveal: ["token"] });
  expect(restoreWith(revealing, '{"token":"[redacted]","n":2}', '{"token":"t","n":1}', "params")).toBe(
    '{"token":"t","n":2}',
  );
});

test("a secret stays with its item when a list is edited, or the edit is refused", () => {
  const [stored, hidden] = ['[{"id":1,"password":1e400},{"id":2,"password":"b"}]', '"password":"[redacted]"'];
  const restore = (sent) => restoreWith(redactor, sent, stored, "params");
  expect(restore(`[{"id":2,${hidden}},{"id":1,${hidden}}]`)).toBe(
    '[{"id":2,"password":"b"},{"id":1,"password":1e400}]',
  );
  expect(restore(`[{"id":9,${hidden}},{"id":2,${hidden}}]`)).toBe(
    '[{"id":9,"password":1e400},{"id":2,"password":"b"}]',
  );
  expect(() => restore(`[{"id":9,${hidden}}]`)).toThrow("params[0].password is [redacted]");
  // Moving the marker to a key that is shown reveals nothing.
  expect(restore('[{"id":"[redacted]"}]')).toBe('[{"id":"[redacted]"}]');
});
