import { nameSchema, validate } from "../validate";

export const environmentSchema = nameSchema;

/** A process's own name for its environment: the variable's, or else its config's. */
export function environmentOf(
  env: Record<string, string | undefined>,
  configured?: string,
): string | undefined {
  const variable = env.SIGNALBOX_ENVIRONMENT?.trim();
  return variable ? validate(environmentSchema, variable, "SIGNALBOX_ENVIRONMENT") : configured;
}
