import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";

// Stored with each hash, so that it can be raised without locking anyone out. One check takes 32 MiB.
const COST = { N: 2 ** 15, r: 8, p: 3 };

function derive(password: string, salt: Buffer, cost: typeof COST): Promise<Buffer> {
  return new Promise((resolve, reject) =>
    // Keyboards differ in how they compose an accented letter.
    scrypt(password.normalize("NFKC"), salt, 32, { ...cost, maxmem: 256 * cost.N * cost.r }, (error, key) =>
      error ? reject(error) : resolve(key),
    ),
  );
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16);
  const key = await derive(password, salt, COST);
  return ["scrypt", COST.N, COST.r, COST.p, salt.toString("base64url"), key.toString("base64url")].join("$");
}

/** With no hash it does the same work and fails, so that the time taken does not tell which names exist. */
export async function checkPassword(password: string, hash: string | null | undefined): Promise<boolean> {
  const [, N = COST.N, r = COST.r, p = COST.p, salt = "", key = ""] = hash?.split("$") ?? [];
  const derived = await derive(password, Buffer.from(salt, "base64url"), { N: +N, r: +r, p: +p });
  const expected = Buffer.from(key, "base64url");
  return expected.length === derived.length && timingSafeEqual(expected, derived);
}
