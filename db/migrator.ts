import { setTimeout as sleep } from "node:timers/promises";
import type { Queryable, Sql } from "./connection";
import { errorCode } from "./faults";
import { LOCK, olderNodes, planMigrations, WAIT_BRIEFLY, type Step } from "./migration-plan";

const LOCK_FAULTS = ["55P03", "40P01"];
const TRIES = 60;
const OLDEST_POSTGRES = 14;

/** Why Signalbox cannot live in this database at all, if it cannot. A replica will do for one who only reads. */
export async function serverFault(sql: Queryable, mustWrite = true): Promise<string | undefined> {
  const [{ encoding, major, isReplica }] = await sql<
    [{ encoding: string; major: number; isReplica: boolean }]
  >`
    select getdatabaseencoding() as encoding, current_setting('server_version_num')::int / 10000 as major,
      pg_is_in_recovery() as "isReplica"`;
  if (major < OLDEST_POSTGRES)
    return `it runs PostgreSQL ${major}, and Signalbox needs ${OLDEST_POSTGRES} or later.`;
  if (isReplica && mustWrite) return "it is a read-only replica. Connect to the primary.";
  if (encoding === "UTF8" || encoding === "SQL_ASCII") return undefined;
  return `its encoding is ${encoding}, which cannot hold all text. Create it with UTF8.`;
}

interface Progress {
  applied: number;
  /** What has to happen first. */
  waitingFor?: string;
  indexBuilds?: Step["indexBuilds"];
}

/** `built` are the index builds that this process has just run. */
function applyNextStep(sql: Sql, built: Step["indexBuilds"]): Promise<Progress> {
  return sql.begin(async (tx) => {
    await tx.unsafe(LOCK);
    const [step] = await planMigrations(tx);
    const fault = await serverFault(tx, step !== undefined);
    if (fault) throw new Error(fault);
    if (!step) return { applied: 0 };
    const older = step.afterOlderNodes ? await tx.unsafe<{ name: string }[]>(olderNodes()) : [];
    if (older.length > 0) {
      const names = older.map(({ name }) => name).join(", ");
      return { applied: 0, waitingFor: `the older release's nodes to finish their jobs and stop: ${names}` };
    }
    if (step.indexBuilds && step.indexBuilds.join() !== built?.join()) {
      // It does not wait for the lock, since a build waits for every statement that is under way.
      const [{ ours }] = await tx<[{ ours: boolean }]>`
        select pg_try_advisory_lock(hashtext('signalbox.build'), hashtext(${step.indexBuilds.join()}::text)) as ours`;
      return ours
        ? { applied: 0, indexBuilds: step.indexBuilds }
        : { applied: 0, waitingFor: "another process to build the indexes" };
    }
    for (const statement of [WAIT_BRIEFLY, ...step.statements]) await tx.unsafe(statement);
    return { applied: step.migrations };
  });
}

/**
 * Applies the migrations that the database lacks, and returns how many. Drizzle's own migrator fails when
 * two processes start at once; a lock on each step lets any number do so. `say` hears of each step that may take long.
 */
export async function migrate(sql: Sql, say: (news: string) => void = () => {}): Promise<number> {
  let [applied, tries, said] = [0, 1, ""];
  let built: Step["indexBuilds"];
  for (;;) {
    try {
      const next = await applyNextStep(sql, built);
      if (next.indexBuilds) {
        say("Building indexes, once the transactions that are open now have ended. Jobs run meanwhile");
        for (const statement of next.indexBuilds) await sql.unsafe(statement).simple();
        built = next.indexBuilds;
      } else if (next.waitingFor) {
        if (next.waitingFor !== said) say(`Waiting for ${(said = next.waitingFor)}`);
        await sleep(250);
      } else if (next.applied === 0) return applied;
      [applied, tries] = [applied + next.applied, 1];
    } catch (cause) {
      if (!LOCK_FAULTS.includes(errorCode(cause) ?? "")) throw cause;
      if (tries++ === TRIES)
        throw new Error("another transaction keeps using its tables. End it, and try again.", { cause });
      await sleep(1000);
    }
  }
}
