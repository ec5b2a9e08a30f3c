import { SignalboxError } from "../../model/errors";
import { roundedNumberFault } from "../../model/text/json-text";

/** For a request's body whose `params` are used once parsed. */
export function refuseRoundedParams(body: Buffer): void {
  const fault = roundedNumberFault(body.toString());
  if (fault) throw new SignalboxError("invalid", `params: ${fault}`);
}
