import { createHash } from "node:crypto";

// A rule's name may be longer than PostgreSQL's 63 bytes, so its objects are named by a hash of it.

function hash(ruleName: string): string {
  return createHash("sha256").update(ruleName).digest("hex").slice(0, 16);
}

/** The rule's trigger function, within the schema `signalbox`. */
export function functionName(ruleName: string): string {
  return `rule_${hash(ruleName)}`;
}

export function triggerName(ruleName: string): string {
  return `signalbox_rule_${hash(ruleName)}`;
}
