import { setTimeout as sleep } from "node:timers/promises";
import { transaction, type Sql } from "../../../db/connection";
import { takeLock } from "../../../db/locks";
import { notify } from "../../../db/notifications";
import { readIdentity } from "../../config/identity";
import { ENGINE } from "../../config/settings";
import { SignalboxError } from "../../model/errors";
import { counted, listed } from "../../model/text/words";
import { loadParts } from "../../runtime/feature";
import { getEngineState } from "../../server/engine-state";
import type { Call } from "../../server/route";
import type { ReleasePreview, ReleaseReceipt } from "./model";
import { previewRelease } from "./preview-release";

/** A node renews its lease every second. */
const RENEWAL_MS = 2500;

/**
 * A new name would hold the nodes that have the present one, so a stray process must not give it. A fresh copy
 * lists the original's nodes too, and only a lease that moves shows that a node works on this database.
 */
async function refuseIfInUse(sql: Sql, { held, environment }: ReleasePreview): Promise<void> {
  if (held?.cause !== "environment" || environment.after === environment.before) return;
  const read = (): Promise<{ name: string; lease: string }[]> => sql`
    select name, concat(id, ' ', lease_until) as lease from signalbox.node
    where lease_until > now() and status ->> 'environment' = ${environment.before}::text order by name`;
  const before = await read();
  if (before.length === 0) return;
  await sleep(RENEWAL_MS);
  const working = (await read()).filter(({ lease }) => !before.some((node) => node.lease === lease));
  if (working.length === 0) return;
  throw new SignalboxError(
    "conflict",
    `Nodes of "${environment.before}" are working on this database: ${listed(working.map(({ name }) => name))}. Point the processes of "${environment.after}" at their own database or, to rename this one, stop those nodes first.`,
  );
}

function receiptOf({ environment, jobs }: ReleasePreview): string {
  const as = environment.after === null ? "" : ` as "${environment.after}"`;
  return `Released the engine${as}, with ${counted(jobs.count, "waiting job", jobs.capped)}.`;
}

export async function releaseEngine(
  call: Call<unknown, unknown, { environment?: string }>,
): Promise<ReleaseReceipt> {
  const { sql, body, context, features, audit } = call;
  const names = { asked: body.environment, own: context.environment };
  const planned = await previewRelease(sql, features, names);
  await refuseIfInUse(sql, planned);

  audit.skip();
  const done = await transaction(sql, async (tx) => {
    await takeLock(tx, "identity");
    const preview = await previewRelease(tx, features, names);
    const { held, environment, jobs, deliveries, subscriptions, droppedAlerts } = preview;
    if (!held) return undefined;
    if (environment.before !== planned.environment.before || environment.after !== planned.environment.after)
      throw new SignalboxError("conflict", "The hold has just changed. Look at it again.");
    // A restore that left out the data has not filled it.
    if ((await readIdentity(tx)).mark === null) await tx`refresh materialized view signalbox.storage`;
    await tx`delete from signalbox.identity`;
    await tx`
      insert into signalbox.identity (mark, environment) values (signalbox.storage_mark(), ${environment.after}::text)`;
    for (const part of await loadParts(features, "release")) await part.forgetOriginal?.(tx);
    const counts = { jobs: jobs.count, deliveries: deliveries.count, subscriptions: subscriptions.count };
    await audit(tx, {
      target: ENGINE,
      detail: { ...counts, droppedAlerts },
      before: { held: held.reason, environment: environment.before },
      after: { held: null, environment: environment.after },
    });
    await notify(tx, "settings");
    return preview;
  });
  const message = done ? receiptOf(done) : "The engine is not held, so nothing was done.";
  return { ...(await getEngineState(sql, context)), released: done !== undefined, message };
}
