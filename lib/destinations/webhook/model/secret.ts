import * as z from "zod";
import { didYouMean } from "../../../model/text/suggest";
import { strictObject } from "../../../model/validate";

export const variableNameSchema = z
  .string()
  .regex(/^(?!whsec_)[A-Za-z_]\w{0,199}$/, "expected the name of an environment variable, not its value");

/** Stands for the value of an environment variable, so that the database need not hold it. */
export const variableSchema = strictObject({
  /** The name of the environment variable that holds the value. */
  env: variableNameSchema,
});
export type Variable = z.output<typeof variableSchema>;

const SERIALISED = /^whsec_((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)$/;
const KEY_BYTES = { least: 24, most: 64 };
const HOW_TO_MAKE = 'To make one, run: echo "whsec_$(openssl rand -base64 32)"';

/** Why the Standard Webhooks specification would not have this secret. It never repeats the secret. */
export function secretFault(secret: string): string | undefined {
  const base64 = SERIALISED.exec(secret)?.[1];
  if (base64 === undefined) return `expected "whsec_" and then base64. ${HOW_TO_MAKE}`;
  const bytes = atob(base64).length;
  if (bytes >= KEY_BYTES.least && bytes <= KEY_BYTES.most) return undefined;
  return `expected a key of ${KEY_BYTES.least} to ${KEY_BYTES.most} bytes, not ${bytes}. ${HOW_TO_MAKE}`;
}

export const newSecretSchema = z
  .string()
  .refine((secret) => !secretFault(secret), { error: ({ input }) => secretFault(String(input)) });

/** Why a secret may not come from this variable. The list keeps the console from using the rest of the environment. */
export function variableFault(name: string, allowEnv: readonly string[]): string | undefined {
  if (allowEnv.includes(name)) return undefined;
  return `the variable ${name} is not in deliveries.webhook.allowEnv of the deployed config.${didYouMean(name, [...allowEnv])}`;
}

export function secretOrVariable(
  secret: z.ZodType<string, string>,
): z.ZodType<string | Variable, string | Variable> {
  return z.union([secret, variableSchema], { error: 'expected "whsec_…", or { env: "NAME" }' });
}
