import { withoutBarePaths } from "./mask-bare-paths";
import { maskStatements } from "./mask-statements";
import { maskAnswers, withoutUrlPaths } from "./mask-url";
import { withoutValues } from "./mask-values";

const MASK = "…";
/** No finding quotes more, and the patterns would be slow on a long text. */
const LONGEST = 4000;

/** Where PostgreSQL, database libraries and `JSON.parse` repeat a value. The names that they quote stay. */
const QUOTED_VALUES = [
  [/\b((?:invalid|malformed) [^:\n]{1,80}: |out of range: |at or near |invalid value )".*/gs, `$1"${MASK}"`],
  [/\bvalue ".*" is out of range/gs, `value "${MASK}" is out of range`],
  [/(\bKey \(.*?\)=|\bFailing row contains )\((?:.*\)|.*)/gs, `$1(${MASK})`],
  [/^params: .*/gms, `params: ${MASK}`],
  [/(Unexpected token .*?, )(?:\.\.\.)?".*/gs, `$1"${MASK}" is not valid JSON`],
] as const;

/** An error's message as a finding may quote it: without URLs' paths, SQL's literals, or the values of its job's payload. */
export function maskError(message: string, payload?: unknown): string {
  // Values go first, while they are as the payload has them, and literals before paths, which may take a quote with them.
  const text = maskStatements(withoutValues(message.slice(0, LONGEST), payload));
  return QUOTED_VALUES.reduce(
    (masked, [pattern, mask]) => masked.replace(pattern, mask),
    withoutBarePaths(withoutUrlPaths(maskAnswers(text))),
  );
}
