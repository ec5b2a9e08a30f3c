import { and, gt, isNotNull, sql as raw } from "drizzle-orm";
import { domainToASCII } from "node:url";
import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { orm } from "../../../../db/orm";
import { destinationSettings } from "../../../../db/schema/destinations";
import { subscription as s } from "../../../../db/schema/subscriptions";
import { addressFault } from "../../../destinations/allowed-domains";
import { reachOf } from "../../../destinations/model";
import { pick } from "../../../model/pick";
import { changeBetween } from "../../../server/audit/write-audit";
import { refuseStaleEdit } from "../../../server/refuse-stale-edit";
import type { Call } from "../../../server/route";
import type {
  RecipientDomains,
  RecipientDomainsEdit,
  RecipientDomainsEffect,
} from "../model/recipient-limit";
import { asWriter } from "../saving/stored-subscription";
import { reachFault, readBounds } from "./check-recipients";

type Listing = Pick<RecipientDomains, "domains" | "limitWebhooks">;
type Effect = Omit<RecipientDomainsEffect, keyof RecipientDomains>;

const PAGE = 2000;
const EXAMPLES = 10;

export async function readDomains(sql: Queryable): Promise<RecipientDomains> {
  const [row] = await orm(sql).select().from(destinationSettings);
  const { domains = [], limitWebhooks = true, changedBy, changedAt } = row ?? {};
  return {
    domains,
    limitWebhooks,
    changed: changedBy && changedAt ? { by: changedBy, at: changedAt.toISOString() } : null,
  };
}

function listingAfter(before: Listing, edit: RecipientDomainsEdit): Listing {
  const domains = (edit.domains ?? before.domains).map((entry) =>
    entry.replace(/(?<=^(\*\.)?)[^*]+$/, (name) => domainToASCII(name)),
  );
  return { domains: [...new Set(domains)].sort(), limitWebhooks: edit.limitWebhooks ?? before.limitWebhooks };
}

async function effectOf(sql: Queryable, { domains, limitWebhooks }: Listing): Promise<Effect> {
  const effect: Effect = { stopped: 0, examples: [], ownersOutside: 0, dataDriven: 0 };
  if (domains.length === 0) return effect;
  const bounds = { ...(await readBounds(sql)), limit: { domains, webhooks: limitWebhooks }, buckets: null };
  for (let after: string | undefined = "0"; after !== undefined;) {
    const page = await readPage(sql, after);
    for (const { id, name, destination, owner, forEach } of page) {
      const outside = reachOf(destination).find((reach) => reachFault(reach, bounds));
      if (outside && effect.stopped++ < EXAMPLES) effect.examples.push({ id, name, outside: outside.name });
      if (owner !== null && addressFault(owner, bounds.limit)) effect.ownersOutside++;
      if (forEach) effect.dataDriven++;
    }
    after = page[PAGE - 1]?.id;
  }
  return effect;
}

type Listed = Pick<typeof s.$inferSelect, "id" | "name" | "destination" | "owner" | "forEach">;

function readPage(sql: Queryable, after: string): Promise<Listed[]> {
  return orm(sql)
    .select({ id: s.id, name: s.name, destination: s.destination, owner: s.owner, forEach: s.forEach })
    .from(s)
    .where(and(gt(s.id, after), isNotNull(s.destination)))
    .orderBy(s.id)
    .limit(PAGE);
}

export async function setDomains(
  call: Call<unknown, unknown, RecipientDomainsEdit>,
): Promise<RecipientDomainsEffect> {
  const { sql, body, actor, audit } = call;
  if (body.dryRun) {
    audit.skip();
    const present = await readDomains(sql);
    const listing = listingAfter(present, body);
    return { ...present, ...listing, ...(await effectOf(sql, listing)) };
  }
  // No subscription is saved meanwhile, so each is either counted here or checked against the new list.
  return asWriter(sql, async (tx) => {
    const { changed, ...before } = await readDomains(tx);
    const after = listingAfter(before, body);
    const fields = (["domains", "limitWebhooks"] as const).map((field) => ({
      field,
      before: before[field],
      after: after[field],
      by: changed?.by,
      shown: [before[field]].flat().join(", ") || "nothing",
    }));
    refuseStaleEdit(body.expected, fields);
    const set = { ...after, changedBy: actor, changedAt: raw`now()` };
    await orm(tx)
      .insert(destinationSettings)
      .values(set)
      .onConflictDoUpdate({ target: destinationSettings.single, set });
    const effect = await effectOf(tx, after);
    await audit(tx, { detail: pick(effect, ["stopped", "ownersOutside"]), ...changeBetween(before, after) });
    await notify(tx, "changes");
    return { ...(await readDomains(tx)), ...effect };
  });
}
