import { deliveryError } from "../../destinations/delivery-error";
import { urlSchema } from "../../destinations/webhook/model/webhook";
import { secretFromVariable } from "../../destinations/webhook/signing-secret";
import type { HttpOptions } from "../../model/jobs/task";

/** No error repeats the value. None is permanent, since the next try may come to a node that has the variable. */
export function readUrl(url: HttpOptions["url"]): string {
  if (typeof url === "string") return url;
  const text = Object.hasOwn(process.env, url.env) ? process.env[url.env]?.trim() : undefined;
  const fault = text ? urlSchema.safeParse(text).error?.issues[0]?.message : "it is not set in this process";
  if (text && !fault) return text;
  throw deliveryError(`Cannot take the URL from the environment variable ${url.env}: ${fault}`, {
    cause: "url-unavailable",
  });
}

export function readSecret(secret: HttpOptions["secret"]): string {
  return typeof secret === "string" ? secret : secretFromVariable(secret.env, [secret.env]);
}
