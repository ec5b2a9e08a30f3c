import { parseTemplates } from "../../../destinations/email/model/templates";
import type { Destination } from "../../../destinations/model";
import { messageOf } from "../../../model/errors";
import { toJsonText } from "../../../model/text/json-text";
import { UNSTORABLE_HINT } from "../../../model/text/storable-text";
import { listed } from "../../../model/text/words";
import { UNSTORABLE_JSON } from "../model/for-each";
import type { ForEach } from "../model/input";

interface Listed {
  /** JSON text. */
  params: string;
  forEach: ForEach | null;
  destination: Destination | null;
}

/** The addresses in `cc` and `bcc` that no column fills, and that so get every row's report. */
export function copiedOnAll(destination: Destination | null): string[] {
  if (destination?.type !== "email") return [];
  const copies = [...parseTemplates(destination.cc), ...parseTemplates(destination.bcc)];
  return copies.flatMap(({ address }) => (address.includes("{") ? [] : address));
}

/** What is wrong with a data-driven subscription's settings, whatever its tasks are. */
export function forEachFault({ params, forEach, destination }: Listed, stored?: Listed): string | undefined {
  if (!forEach) return undefined;
  if (!params.startsWith("{")) return "params: must be an object, for a row's columns to be laid over it";
  if (UNSTORABLE_JSON.test(params)) return `params: ${UNSTORABLE_HINT}`;
  try {
    if (UNSTORABLE_JSON.test(toJsonText(forEach.params ?? {}, "forEach.params", true)))
      return `forEach.params: ${UNSTORABLE_HINT}`;
  } catch (error) {
    return messageOf(error);
  }
  const before = stored && !stored.forEach ? copiedOnAll(stored.destination) : [];
  const kept = copiedOnAll(destination).filter((address) => before.includes(address));
  if (kept.length === 0) return undefined;
  return `forEach: ${listed(kept)}, in cc or bcc, would get every row's report. Take that out as you add forEach, and put it back afterwards if you mean it`;
}
