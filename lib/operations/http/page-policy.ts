import { randomBytes } from "node:crypto";

/** A page's Content-Security-Policy. Only the scripts that carry its nonce run, and those that they load. */
export function newPagePolicy(): string {
  const nonce = `'nonce-${randomBytes(18).toString("base64")}'`;
  return [
    "default-src 'none'",
    `script-src ${nonce} 'strict-dynamic'`,
    `style-src 'self' ${nonce}`,
    "connect-src 'self'",
    "img-src 'self' data:",
    "font-src 'self'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}
