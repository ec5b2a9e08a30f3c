import { maskForViewers } from "../../model/masking/for-viewers";
import { maskSql } from "../../model/masking/mask-sql";
import { withoutUrlPaths } from "../../model/masking/mask-url";
import { createRedactor } from "../../model/masking/redactor";
import type { RedactionKeys } from "../../model/masking/secret-names";
import type { Finding } from "./model/api";

/** What no finding holds, whoever reads it and whichever detector wrote it. A detector quotes an error by `maskError`. */
export function withoutUserData<Said extends Pick<Finding, "summary" | "evidence">>(said: Said): Said {
  const { facts, holder } = said.evidence;
  const evidence = {
    ...said.evidence,
    facts: facts.map((fact) =>
      typeof fact.value === "string" ? { ...fact, value: withoutUrlPaths(fact.value) } : fact,
    ),
    ...(holder?.query && { holder: { ...holder, query: maskSql(holder.query) } }),
  };
  return { ...said, summary: withoutUrlPaths(said.summary), evidence };
}

/** A finding, or what is told of it, as a viewer gets it. An alert tells no more, since anyone may read its channel. */
export function asViewersSee<Reply>(reply: Reply, keys: RedactionKeys): Reply {
  return JSON.parse(maskForViewers(createRedactor(keys).reply(JSON.stringify(reply)))) as Reply;
}
