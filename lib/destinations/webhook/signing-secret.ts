import type { Queryable } from "../../../db/connection";
import { analystOf } from "../../../db/scope";
import { deliveryError } from "../delivery-error";
import { secretFault, variableFault } from "./model/secret";

/** `deliveries.webhook.allowEnv` of the config that was published last, for a process that runs no config. An analyst has none. */
export async function readAllowEnv(sql: Queryable): Promise<string[]> {
  if (analystOf(sql)) return [];
  const [row] = await sql<{ names: string[] | null }[]>`
    select settings -> 'allowEnv' as names from signalbox.alert_settings`;
  return row?.names ?? [];
}

/** The signing secret in an allowed variable. No error repeats the value. */
export function secretFromVariable(
  name: string,
  allowEnv: readonly string[],
  env: Record<string, string | undefined> = process.env,
): string {
  const refused = variableFault(name, allowEnv);
  const secret = !refused && Object.hasOwn(env, name) ? env[name]?.trim() : undefined;
  const fault = secret ? secretFault(secret) : "it is not set in this process";
  if (secret && !fault) return secret;
  // Not permanent: in the middle of a deploy, the next try may come to a process that has it.
  throw deliveryError(`Cannot sign with the environment variable ${name}: ${refused ?? fault}`, {
    cause: "secret-unavailable",
  });
}
