import { maskError } from "../../../model/masking/mask-error";
import { counted, listed } from "../../../model/text/words";

/** Of the deliveries in one finding, those whose errors differ only in numbers. */
export interface SharedError {
  subscriptions: number;
  /** These two are of the latest. */
  name: string;
  error: string;
  /** Their errors are the same to the letter. */
  alike: boolean;
}

export const ERRORS_TOLD = 3;

function quote({ error }: SharedError): string {
  return `${maskError(error).replace(/\s+/g, " ").trim().replace(/\.$/, "")}.`;
}

/** The first few of `total` errors. Unless it speaks for all, each is given with the subscription that had it. */
export function tellErrors(errors: readonly SharedError[], total: number): string {
  const [first] = errors;
  if (first && total === 1)
    return first.alike || first.subscriptions === 1
      ? quote(first)
      : `The latest, of ${first.name}: ${quote(first)}`;
  const told = errors.slice(0, ERRORS_TOLD).map((each) => {
    const { name, subscriptions, alike } = each;
    const others = counted(subscriptions - 1, "other");
    const whose =
      subscriptions === 1 ? name : alike ? listed([name, others]) : `${name}, and ${others} like it`;
    return `${whose}: ${quote(each)}`;
  });
  if (total > told.length) told.push(`Deliveries shows ${counted(total - told.length, "more error")}.`);
  return told.join(" ");
}
