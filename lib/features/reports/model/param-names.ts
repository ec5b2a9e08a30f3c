import type { StandardSchemaV1 } from "@standard-schema/spec";
import { isRecord } from "../../../model/is-record";
import { didYouMean } from "../../../model/text/suggest";

// A param that a report lacks is refused, since a filter that is misspelt or has been renamed must not let every row through.

/** The names that a schema gives its output. They are not known if it may transform its input. */
export function namesOf(params: StandardSchemaV1 | undefined): string[] | undefined {
  if (!params) return [];
  const shape = "shape" in params ? params.shape : undefined;
  return isRecord(shape) ? Object.keys(shape) : undefined;
}

export function unknownParams(given: unknown, names: string[]): { path: [string]; message: string }[] {
  return Object.keys(isRecord(given) ? given : {})
    .filter((name) => !names.includes(name))
    .map((name) => ({
      path: [name.slice(0, 100)],
      message: `the report has no such parameter.${didYouMean(name, names)}`,
    }));
}

/** The schema of a config's report, which by itself may drop an unknown param without a word. */
export function withNoOthers(params: StandardSchemaV1 | undefined): StandardSchemaV1 | undefined {
  const names = namesOf(params);
  if (!names) return params;
  const validate: StandardSchemaV1.Props["validate"] = (value) => {
    const issues = unknownParams(value, names);
    return issues.length > 0 ? { issues } : (params?.["~standard"].validate(value) ?? { value });
  };
  return { "~standard": { version: 1, vendor: "signalbox", validate } };
}
