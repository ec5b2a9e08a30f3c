import type { Queryable } from "../../../db/connection";
import { unionAll } from "../../../db/fragments";
import { engineHold, readIdentity, type Identity } from "../../config/identity";
import { selectJobs } from "../../engine/store";
import { cappedAt, type Count } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { counted, listed } from "../../model/text/words";
import { loadParts, type Feature } from "../../runtime/feature";
import { COUNT_CAP } from "../../server/status-parts";
import type { ReleasePreview } from "./model";

interface Names {
  /** The name that the request gives the database. */
  asked: string | undefined;
  /** That of the console or command which is asked. */
  own: string | undefined;
}

/** The nodes' name goes before the asker's own, which for a command may be that of a developer's machine. */
function nameAfter({ environment, heldEnvironments }: Identity, { asked, own }: Names): string | null {
  if (asked !== undefined) return asked;
  if (heldEnvironments.length <= 1) return heldEnvironments[0] ?? own ?? environment;
  if (own !== undefined && heldEnvironments.includes(own)) return own;
  throw new SignalboxError(
    "conflict",
    `Nodes of several environments are held: ${listed(heldEnvironments)}. Say which one the database is for: signalbox engine release --environment <name>`,
  );
}

/** Those that are due, or that a node holds which is not itself held. */
async function countDueJobs(sql: Queryable): Promise<Count> {
  const onHeldNode = sql`exists (select from signalbox.node where id = j.node_id and (status ->> 'held')::boolean)`;
  const due = unionAll(sql, [
    selectJobs(sql, { state: "ready" }),
    selectJobs(sql, { state: "scheduled", held: false, due: true }),
    selectJobs(sql, { state: "live", claimed: true, where: sql`not ${onHeldNode}` }),
  ]);
  const [{ count }] = await sql<[{ count: number }]>`
    select count(*)::int from (${due} limit ${COUNT_CAP + 1}::int) due`;
  return cappedAt(COUNT_CAP, count);
}

/** What a release would do now. With nothing held, that is nothing. */
export async function previewRelease(
  sql: Queryable,
  features: readonly Feature[],
  names: Names,
): Promise<ReleasePreview> {
  const [identity, jobs] = [await readIdentity(sql), await countDueJobs(sql)];
  const held = engineHold(identity, names.asked ?? names.own);
  const [before, after] = [identity.environment, held ? nameAfter(identity, names) : identity.environment];
  const none = cappedAt(COUNT_CAP, 0);
  const counts = { jobs, deliveries: none, subscriptions: none, droppedAlerts: 0 };
  const ofFeatures: string[] = [];
  for (const part of await loadParts(features, "release")) {
    const preview = await part.preview?.(sql);
    Object.assign(counts, preview?.counts);
    ofFeatures.push(...(preview?.effects ?? []));
  }
  const effects = [
    after !== before &&
      `The database is named "${after}"${before === null ? "" : ` in place of "${before}"`}.`,
    jobs.count > 0
      ? `${counted(jobs.count, "waiting job", jobs.capped)} will start.`
      : "No job is waiting. New ones will start.",
    ...ofFeatures,
    `Open findings close with no alert, and open anew if their cause is still there.${counts.droppedAlerts > 0 ? ` ${counted(counts.droppedAlerts, "unsent alert")} will be dropped.` : ""}`,
  ].filter((sentence) => sentence !== false);
  return { held, environment: { before, after }, ...counts, effects: held ? effects : [] };
}
