import { createHash, randomBytes } from "node:crypto";

// Radix renders these on the server, for its toasts and checkboxes. A nonce cannot cover an attribute.
const STYLE_ATTRIBUTES = [
  "pointer-events:none",
  "position:absolute;pointer-events:none;opacity:0;margin:0;transform:translateX(-100%)",
].map((style) => `'sha256-${createHash("sha256").update(style).digest("base64")}'`);

/** A page's Content-Security-Policy. Only the scripts that carry its nonce run, and those that they load. */
export function newPagePolicy(): string {
  const nonce = `'nonce-${randomBytes(18).toString("base64")}'`;
  return [
    "default-src 'none'",
    `script-src ${nonce} 'strict-dynamic'`,
    `style-src 'self' ${nonce}`,
    `style-src-attr 'unsafe-hashes' ${STYLE_ATTRIBUTES.join(" ")}`,
    "connect-src 'self'",
    "img-src 'self' data:",
    "font-src 'self'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}
