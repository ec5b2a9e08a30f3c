import { maskForViewers } from "../../model/masking/for-viewers";
import { createRedactor } from "../../model/masking/redactor";
import type { RedactionKeys } from "../../model/masking/secret-names";
import type { Finding } from "./model/api";

/** A finding as a viewer gets it. An alert tells no more, since anyone may read its channel. */
export function maskFinding(finding: Finding, keys: RedactionKeys): Finding {
  return JSON.parse(maskForViewers(createRedactor(keys).reply(JSON.stringify(finding)))) as Finding;
}
