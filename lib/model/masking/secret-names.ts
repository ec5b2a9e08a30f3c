import { keyPattern } from "./redaction";

/** A key names a secret if it holds one of these as whole words. */
export const SECRET_WORDS = [
  "password",
  "passwd",
  "passphrase",
  "passcode",
  "pwd",
  "salt",
  "secret",
  "credential",
  "token",
  "authorization",
  "cookie",
  "jwt",
  "otp",
  "totp",
  "recovery code",
  "backup code",
  "reset code",
  "verification code",
  "pass hash",
  "db pass",
  "smtp pass",
  "session key",
  "auth key",
  "api key",
  "access key",
  "private key",
  "signing key",
  "encryption key",
  "master key",
  "connection string",
  "database url",
  "dsn",
  "card number",
  "cvv",
  "cvc",
  "ssn",
];

/** Plurals that are secrets too, which `tokens` alone is not, and words that are often run together. */
const VARIANTS = [
  "passwords",
  "secrets",
  "credentials",
  "cookies",
  "recovery codes",
  "backup codes",
  "api keys",
  "access token",
  "access tokens",
  "refresh token",
  "refresh tokens",
  "auth token",
  "auth tokens",
  "api token",
  "api tokens",
  "password hash",
  "pg password",
  "client secret",
  "secret key",
];

/** A key that ends in one of these only describes a secret, or is a token of another kind. */
const HARMLESS_ENDINGS = [
  "at",
  "date",
  "count",
  "type",
  "name",
  "length",
  "limit",
  "usage",
  "budget",
  "status",
  "policy",
  "version",
  "expires",
  "expires in",
  "expiry",
  "ttl",
  "symbol",
  "token id",
  "key id",
  "credential id",
  "page token",
  "next token",
  "paging token",
  "pagination token",
  "continuation token",
  "cursor token",
  "sync token",
  "idempotency token",
  "max token",
  "per token",
  "first token",
  "eos token",
  "stop token",
];

/** One of these, in lower case, is in all text that holds a built-in name. The last stands for escaped letters. */
export const STEMS = [
  "pass",
  "pwd",
  "salt",
  "secret",
  "credential",
  "token",
  "authorization",
  "cookie",
  "jwt",
  "otp",
  "key",
  "recovery",
  "backup",
  "reset",
  "verification",
  "connection",
  "database",
  "dsn",
  "card",
  "cvv",
  "cvc",
  "ssn",
  "\\u00",
];

/**
 * The patterns for the phrases in lower case or camelCase, and in capitals. Each begins at the start of a word, and
 * may take the character before it. They use no lookaround, which PostgreSQL is slow at.
 */
function wordPatterns(phrases: readonly string[]): { lower: string; upper: string } {
  const spell = (write: (phrase: string) => string): string =>
    `(?:${phrases.map((phrase) => write(phrase).replaceAll(" ", "[-_. ]?")).join("|")})`;
  const either = (letter: string): string => `[${letter}${letter.toUpperCase()}]`;
  const lower = spell((phrase) => {
    const first = phrase.charAt(0);
    const rest = phrase.slice(1).replace(/(?<= )\w/g, either);
    return `(?:[^A-Za-z]${first}|${first.toUpperCase()})${phrase.startsWith("api ") ? rest.replace("pi", "(?:pi|PI)") : rest}`;
  });
  return { lower, upper: `[^A-Z]${spell((phrase) => phrase.toUpperCase())}` };
}

/**
 * Matches a secret's name from its secret word to its end, in JavaScript and PostgreSQL alike. The text must have a
 * character before the name. `stops` lists the characters that a name cannot hold, as in a character class.
 */
export function secretNamePattern(stops: string): string {
  const { lower, upper } = wordPatterns([...SECRET_WORDS, ...VARIANTS]);
  const rest = `[^${stops}]*`;
  return `(?:${lower}(?:[^a-z${stops}]${rest})?|${upper}(?:(?:[^A-Za-z${stops}]|[A-Z][a-z])${rest})?)`;
}

const harmless = wordPatterns(HARMLESS_ENDINGS);

/** Matches the end of a name that is spared although it holds a secret word. */
export const HARMLESS_PATTERN = `(?:${harmless.lower}|${harmless.upper})`;

const SECRET_NAME = new RegExp(`${secretNamePattern('"')}$`);
const HARMLESS = new RegExp(`${HARMLESS_PATTERN}$`);

/** What the config adds to the built-in names, and takes off them. */
export interface RedactionKeys {
  redact: readonly string[];
  reveal: readonly string[];
}

/** `listed` if `redact` has the key, `built-in` if its words make it a secret's name. */
export type Secrecy = "listed" | "built-in" | undefined;

function anyOf(keys: readonly string[]): RegExp | undefined {
  const pattern = keyPattern(keys);
  return pattern === null ? undefined : new RegExp(`^${pattern}$`, "i");
}

function unescapeAscii(name: string): string {
  return name.replace(/\\+u00([2-7][\da-f])/gi, (escape, hex: string) =>
    hex === "22" ? escape : String.fromCharCode(parseInt(hex, 16)),
  );
}

/** Judges a key by its name, which may be spelt with JSON's escapes. */
export function judgeKeys({ redact, reveal }: RedactionKeys): (name: string) => Secrecy {
  const [listed, revealed] = [anyOf(redact), anyOf(reveal)];
  return (name) => {
    if (listed?.test(name)) return "listed";
    const words = ` ${name.includes("\\") ? unescapeAscii(name) : name}`;
    return SECRET_NAME.test(words) && !HARMLESS.test(words) && !revealed?.test(name) ? "built-in" : undefined;
  };
}

/** Whether a path into a payload, such as a task's `concurrencyKey`, passes through a redacted key. */
export function isRedactedPath(path: string, keys: RedactionKeys): boolean {
  return path.split(".").some(judgeKeys(keys));
}
