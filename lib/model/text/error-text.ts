import type { JobError } from "../jobs/evidence";

export function errorHeading({ name, message }: JobError): string {
  return `${name}: ${message}`;
}

/** Its stack, less the heading that a stack begins with. */
export function errorTrace(error: JobError): string {
  const [heading, stack = ""] = [error.message ? errorHeading(error) : error.name, error.stack];
  return stack.startsWith(heading) ? stack.slice(heading.length).replace(/^:? ?\n/, "") : stack;
}

/** The errors directly inside one, each with how it belongs to it. */
export function innerErrors({ cause, errors = [] }: JobError): { label: string; error: JobError }[] {
  const listed = errors.map((error, index) => ({ label: `Error ${index + 1}`, error }));
  return cause ? [...listed, { label: "Caused by", error: cause }] : listed;
}

export function omittedNote(omitted: number): string {
  return `${omitted} more inner ${omitted === 1 ? "error was" : "errors were"} not kept`;
}

/** An error and all that is inside it, as lines of text. */
export function errorLines(error: JobError, label?: string): string[] {
  const trace = errorTrace(error);
  const inner = innerErrors(error).flatMap((each) => errorLines(each.error, each.label));
  if (error.omitted) inner.push(omittedNote(error.omitted));
  return [
    ...`${label ? `${label}: ` : ""}${errorHeading(error)}`.split("\n"),
    ...(trace ? trace.split("\n") : []),
    ...inner.map((line) => `  ${line}`),
  ];
}
