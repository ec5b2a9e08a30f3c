import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { destinationSettings } from "../../../../db/schema/destinations";
import { addressFault, hostFault } from "../../../destinations/allowed-domains";
import { declarationOf, destinationTarget, reachOf, type Destination } from "../../../destinations/model";
import type { Reach, RecipientLimit } from "../../../destinations/model/declaration";
import { OWN_PLACEHOLDERS, placeholdersIn } from "../../../destinations/model/placeholder";
import { bucketFault } from "../../../destinations/s3/model/settings";
import type { DeliverySettings } from "../model/config";

/** Where subscriptions may send, for a process that runs no config. */
export interface Bounds {
  limit: RecipientLimit | null;
  allowHosts: readonly string[];
  buckets: readonly string[] | null;
}

interface Addressed {
  destination: Destination | null;
  owner: string | null;
  forEach: object | null;
  secret: string | null;
  secretEnv: string | null;
}

export interface RecipientFault {
  /** `owner`, or a field of the destination. */
  field: string;
  message: string;
}

export async function publishBounds(sql: Queryable, { webhook, s3 }: DeliverySettings): Promise<void> {
  const set = { allowHosts: webhook.allowHosts, buckets: s3?.buckets ?? null };
  await orm(sql)
    .insert(destinationSettings)
    .values(set)
    .onConflictDoUpdate({ target: destinationSettings.single, set });
}

export async function readBounds(sql: Queryable): Promise<Bounds> {
  const [row] = await orm(sql).select().from(destinationSettings);
  const { domains = [], limitWebhooks = true, allowHosts = [], buckets = null } = row ?? {};
  return { limit: domains.length > 0 ? { domains, webhooks: limitWebhooks } : null, allowHosts, buckets };
}

export function reachFault(
  { kind, name }: Reach,
  { limit, allowHosts, buckets }: Bounds,
): string | undefined {
  if (kind === "address") return addressFault(name, limit);
  if (kind === "host") return hostFault(name, limit, allowHosts);
  return buckets ? bucketFault(name, buckets) : undefined;
}

function everyoneOf({ destination, owner }: Addressed): Reach[] {
  const owners: Reach[] = owner === null ? [] : [{ field: "owner", kind: "address", name: owner }];
  return [...reachOf(destination), ...owners];
}

/** Only rows can stand in for a target. */
function targetFaults({ destination, forEach, secret, secretEnv }: Addressed): RecipientFault[] {
  if (!destination || destinationTarget(destination) !== "") return [];
  const { name: field, whenEmpty } = declarationOf(destination.type).target;
  if (!forEach) return [{ field, message: whenEmpty }];
  const message = "is needed with a signing secret, to say which host the secret is for";
  return (secret ?? secretEnv) === null ? [] : [{ field, message }];
}

/** Without rows, a column in an address could never be filled. */
function columnFaults({ destination, forEach }: Addressed): RecipientFault[] {
  if (forEach || destination?.type !== "email") return [];
  return (["cc", "bcc", "replyTo"] as const).flatMap((field) => {
    const column = placeholdersIn(String(destination[field] ?? "")).find(
      (name) => !OWN_PLACEHOLDERS.includes(name),
    );
    return column
      ? { field, message: `{${column}} is a column, and only a subscription with forEach has rows` }
      : [];
  });
}

/**
 * What is wrong with those whom a change adds. One who is stored already is left to the send to refuse, so that a
 * subscription which a later limit has stopped can still be paused and edited.
 */
export function recipientFaults(
  { stored, settings }: { stored: Addressed | undefined; settings: Addressed },
  bounds: Bounds,
): RecipientFault[] {
  const unfilled = [...targetFaults(settings), ...columnFaults(settings)];
  if (!bounds.limit && !bounds.buckets) return unfilled;
  const keyOf = ({ field, name }: Reach): string => `${field} ${name}`;
  const known = new Set(stored && everyoneOf(stored).map(keyOf));
  const faults = new Map<string, string>();
  for (const reach of everyoneOf(settings)) {
    const message = !faults.has(reach.field) && !known.has(keyOf(reach)) && reachFault(reach, bounds);
    if (message) faults.set(reach.field, message);
  }
  return [...unfilled, ...[...faults].map(([field, message]) => ({ field, message }))];
}

export function describeFaults(faults: readonly RecipientFault[]): string {
  return faults
    .map(({ field, message }) => `${field === "owner" ? "" : "destination."}${field}: ${message}`)
    .join("; ");
}
