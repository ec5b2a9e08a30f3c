import { deliveryError } from "../../../destinations/delivery-error";
import { declarationOf, destinationTarget, type Destination } from "../../../destinations/model";
import { BAD_ROW } from "../model/for-each";

const originOf = (url: string): string => (URL.canParse(url) ? new URL(url).origin : url);

/** Why a row's `to` cannot stand for the destination's target, if it cannot. It passes the checks that a typed one does. */
export function recipientFault(destination: Destination, to: string, signed: boolean): string | undefined {
  if (to === "") return "to: is empty";
  const { schema, target } = declarationOf(destination.type);
  const issues = schema.safeParse({ ...destination, [target.name]: to }).error?.issues;
  const issue = issues?.find(({ path }) => path[0] === target.name);
  if (issue) return `to: ${issue.message}`;
  // Whoever got a signed request could replay it to the receiver that trusts the secret.
  const own = originOf(destinationTarget(destination));
  if (signed && originOf(to) !== own)
    return `to: is at ${originOf(to)}, and the signing secret is only for ${own}`;
  return undefined;
}

/** The destination with a row's `to` in place of its target. It throws if that cannot be. */
export function rowDestination(destination: Destination, to: string | null, signed: boolean): Destination {
  if (to === null && destinationTarget(destination) !== "") return destination;
  const fault = recipientFault(destination, to ?? "", signed);
  if (fault) throw deliveryError(fault, { cause: BAD_ROW, permanent: true });
  return { ...destination, [declarationOf(destination.type).target.name]: to };
}
