import type { StandardSchemaV1 } from "@standard-schema/spec";
import { SignalboxError } from "../errors";
import { formatPath } from "../text/format-path";

/** What the schema makes of the payload. Throws an error that names each wrong field. */
export async function checkPayload(
  schema: StandardSchemaV1,
  payload: unknown,
  field = "payload",
): Promise<unknown> {
  const checked = await schema["~standard"].validate(payload);
  if (!checked.issues) return checked.value;
  const problems = checked.issues.slice(0, 10).map(({ path = [], message }) => {
    const keys = path.map((part) => (typeof part === "object" ? part.key : part));
    return `${formatPath([field, ...keys])}: ${message}`;
  });
  throw new SignalboxError("invalid", problems.join("; "));
}
