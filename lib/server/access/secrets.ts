import { createHmac, randomBytes } from "node:crypto";

/** Lets a scanner for leaked secrets, and a person, tell an API token when they see one. */
export const API_TOKEN_PREFIX = "sbx_";

export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

/** A secret of ours is 256 random bits, so a quick hash guards it as well as a slow one would. */
export function hashSecret(secret: string, key = ""): Buffer {
  return createHmac("sha256", key).update(secret).digest();
}
