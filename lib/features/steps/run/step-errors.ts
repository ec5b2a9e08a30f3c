import type { JobError } from "../../../model/jobs/evidence";
import type { StepRecord } from "../model/journal";

const MOST_FIELDS = 20;
const LONGEST_FIELD = 1000;
const STORED_APART = new Set(["name", "message", "stack", "cause", "errors"]);

const stepOf = new WeakMap<object, string>();

/** The simple properties by which a handler may tell errors apart, such as `status`. */
export function fieldsOf(thrown: unknown): Record<string, unknown> {
  try {
    const isSimple = (value: unknown): boolean =>
      typeof value === "string"
        ? value.length <= LONGEST_FIELD
        : typeof value === "boolean" || Number.isFinite(value);
    const fields = Object.entries(typeof thrown === "object" ? (thrown ?? {}) : {});
    return Object.fromEntries(
      fields.filter(([key, value]) => !STORED_APART.has(key) && isSimple(value)).slice(0, MOST_FIELDS),
    );
  } catch {
    // A getter has thrown.
    return {};
  }
}

function toError({ name, message, stack = "", code, cause, errors }: JobError): Error {
  const error = new Error(message, cause && { cause: toError(cause) });
  Object.defineProperty(error, "name", { value: name, writable: true, configurable: true });
  return Object.assign(error, { stack }, code && { code }, errors && { errors: errors.map(toError) });
}

export function rebuildError({
  name,
  error,
  errorFields,
}: Pick<StepRecord, "name" | "error" | "errorFields">): Error {
  const rebuilt = Object.assign(
    toError(error ?? { name: "Error", message: "The step has failed" }),
    errorFields,
  );
  stepOf.set(rebuilt, name);
  return rebuilt;
}

/** The steps whose errors these are, or are caused by. The nearest comes first. */
export function stepsBehind(thrown: unknown): string[] {
  const seen = new Set([thrown]);
  const names: string[] = [];
  for (const each of seen) {
    if (!(each instanceof Error)) continue;
    const name = stepOf.get(each);
    const { cause, errors } = each as Error & { errors?: unknown };
    if (name !== undefined) names.push(name);
    else for (const inner of [cause, ...(Array.isArray(errors) ? errors : [])]) seen.add(inner);
  }
  return names;
}

/** A fault in the use of steps. It fails the job at once, and the handler cannot catch it. */
export class InvalidStepError extends Error {
  override name = "InvalidStepError";

  constructor(
    readonly step: string | undefined,
    cause: string,
  ) {
    super(step === undefined ? cause : `Step "${step}": ${cause}`);
  }
}
