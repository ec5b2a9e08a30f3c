import { isIP } from "node:net";
import { domainToASCII, domainToUnicode } from "node:url";
import type postgres from "postgres";
import type { Queryable } from "../../db/connection";
import { listed } from "../model/text/words";
import { bareHost, inRange, isListedName } from "./allowed-address";
import type { RecipientLimit } from "./model/declaration";

export const NOT_ALLOWED = "recipient-not-allowed";

/** A relay may pass `a%other.example@ours` or `other.example!a@ours` on to the other domain. */
const ROUTED = /[%!@"\\]/;

/** The `RecipientLimit` in force, or null, as an expression. */
export function recipientLimit(sql: Queryable): postgres.Fragment {
  return sql`(select json_build_object('domains', domains, 'webhooks', limit_webhooks)
    from signalbox.destination_settings where single and cardinality(domains) > 0)`;
}

export async function readRecipientLimit(sql: Queryable): Promise<RecipientLimit | null> {
  const [{ limit }] = await sql<[{ limit: RecipientLimit | null }]>`select ${recipientLimit(sql)} as limit`;
  return limit;
}

/** In lower case and ASCII. Undefined for a spelling that programs map in different ways, such as full-width letters. */
export function asciiDomain(domain: string): string | undefined {
  const [lower, ascii] = [domain.toLowerCase(), domainToASCII(domain)];
  return ascii && (ascii === lower || domainToUnicode(ascii) === lower) ? ascii : undefined;
}

function isListed(domain: string, { domains }: RecipientLimit): boolean {
  const ascii = asciiDomain(domain);
  if (ascii === undefined) return false;
  return domains.some((entry) => (entry.startsWith("*.") ? ascii.endsWith(entry.slice(1)) : ascii === entry));
}

const allowed = ({ domains }: RecipientLimit): string =>
  `the domains that an admin allows (${listed(domains, 5)})`;

/** Why no mail may go to this address. */
export function addressFault(address: string, limit: RecipientLimit | null): string | undefined {
  if (!limit) return undefined;
  const at = address.lastIndexOf("@");
  if (!isListed(address.slice(at + 1), limit)) return `${address} is outside ${allowed(limit)}`;
  return ROUTED.test(address.slice(0, at))
    ? `${address} could be passed on outside ${allowed(limit)}`
    : undefined;
}

/** Why no webhook may go to this host. Whoever writes the config may vouch for one, by its name or its address. */
export function hostFault(
  host: string,
  limit: RecipientLimit | null,
  allowHosts: readonly string[],
): string | undefined {
  if (!limit?.webhooks) return undefined;
  const bare = bareHost(host);
  const passes = isIP(bare)
    ? allowHosts.some((entry) => inRange(bare, bareHost(entry)))
    : isListed(bare, limit);
  if (passes || isListedName(bare, allowHosts)) return undefined;
  return `${host} is outside ${allowed(limit)}, and is not in deliveries.webhook.allowHosts`;
}
