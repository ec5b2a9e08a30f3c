import { transaction, type Queryable, type Sql } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { stopJobs } from "../../../engine/store";
import { formatControl } from "../../../model/controls";
import { cameLater, sentences } from "../../../model/effects";
import { SignalboxError } from "../../../model/errors";
import { counted } from "../../../model/words";
import { bulkNoun, bulkVerb } from "../../../server/bulk/model/effects";
import { confirmedForBulk } from "../../../server/bulk/plan-bulk";
import { startBulk } from "../../../server/bulk/start-bulk";
import { confirmedIn, type IdSet } from "../../../server/plans/id-set";
import { confirmedRows } from "../../../server/plans/plan";
import type { Audit } from "../../../server/route";
import { controlNode } from "../../nodes";
import { changeControls } from "../../queues";
import { activate, confirmedForRule, deactivate, remove } from "../../rules";
import type { RemedyStep } from "../model/remedy";
import { listed } from "../words";
import { intentOfStep, toKill } from "./plan-step";
import { runDataStep } from "./run-data-step";

export interface StepCall {
  sql: Sql;
  actor: string;
  audit: Audit;
}

export interface StepResult {
  /** In the past tense: "killed 8 jobs". */
  did: string;
  bulkId?: string;
}

/** Each step leaves the row in the audit log that the same action leaves when it is taken by its own route. */
export async function runStep(call: StepCall, step: RemedyStep, plan?: string): Promise<StepResult> {
  const { sql, audit } = call;
  const intent = intentOfStep(step);
  switch (step.do) {
    case "deactivate-rule": {
      const options = { kill: step.kill, purge: step.purge, hold: step.hold ?? false };
      return { did: (await deactivate(call, step.rule, options, confirmedForRule(plan, intent))).message };
    }
    case "activate-rule": {
      const options = { rerun: step.rerun ?? false };
      return { did: (await activate(call, step.rule, options, confirmedForRule(plan, intent))).message };
    }
    case "remove-rule":
      return { did: (await remove(call, step.rule, confirmedForRule(plan, intent))).message };
    case "kill-jobs":
      return killJobs(call, step.ids, confirmedRows(plan, intent, ["rows"])?.rows);
    case "bulk": {
      const bulk = await startBulk(call, step.request, confirmedForBulk(plan, intent));
      const rows = counted(bulk.total - bulk.skipped, bulkNoun(bulk));
      return { did: sentences(`began to ${bulkVerb(bulk)} ${rows}`, cameLater(bulk.later)), bulkId: bulk.id };
    }
    case "change": {
      const { kind, name, patch } = step;
      const changes = await changeControls({ ...call, body: patch }, kind, name);
      const what = kind === "engine" ? "the engine" : `${kind} ${name}`;
      const set = changes.map(({ setting, after }) => `set ${setting} of ${what} to ${formatControl(after)}`);
      const switched = patch.paused === undefined ? [] : [`${patch.paused ? "paused" : "resumed"} ${what}`];
      return { did: listed([...switched, ...set]) };
    }
    case "control-node": {
      const about = { action: `node.${step.action}`, target: step.node };
      const auditNode: Audit = Object.assign<
        (...args: Parameters<Audit>) => Promise<void>,
        Pick<Audit, "skip">
      >((tx, note) => audit(tx, { ...about, ...note }), { skip: () => {} });
      await controlNode({ ...call, audit: auditNode, params: { name: step.node } }, step.action);
      return {
        did: `${step.action === "resume" ? "resumed" : "restarted the workers of"} node ${step.node}`,
      };
    }
    case "dismiss-node":
      return transaction(sql, async (tx) => {
        await dismissNode(tx, step.node);
        await audit(tx, { action: "node.dismiss", target: step.node });
        return { did: `dismissed node ${step.node}` };
      });
    case "end-session":
      await endSession(sql, step.pid, step.since);
      await audit(sql, { action: "database.end-session", target: String(step.pid) });
      return { did: `ended database session ${step.pid}` };
    default:
      return runDataStep(call, step, confirmedRows(plan, intent, ["rows"])?.rows);
  }
}

function killJobs(
  { sql, actor, audit }: StepCall,
  offered: string[],
  confirmed?: IdSet,
): Promise<StepResult> {
  return transaction(sql, async (tx) => {
    const jobs = await tx<{ id: string; planned: boolean }[]>`
      select id, ${confirmedIn(tx, confirmed)} as planned from (${toKill(tx, offered)}) jobs`;
    const chosen = jobs.filter((job) => job.planned).map((job) => job.id);
    const { ended, requested } = await stopJobs(tx, chosen, "kill", actor);
    const ids = [...ended, ...requested];
    const message = sentences(`Killed ${counted(ids.length, "job")}`, cameLater(jobs.length - chosen.length));
    const note = ids.length === 1 ? { target: ids[0] } : { detail: { message, ids } };
    if (ids.length > 0) await audit(tx, { action: "job.kill", ...note });
    return { did: message };
  });
}

/** Its row stays until a node has rescued its jobs. */
async function dismissNode(tx: Queryable, name: string): Promise<void> {
  await tx`update signalbox.node set dismissed_until = lease_until where name = ${name} and lease_until < now()`;
  await notify(tx, "changes");
}

async function endSession(sql: Queryable, pid: number, since: string): Promise<void> {
  const ended = await sql`
    select pg_terminate_backend(pid) from pg_stat_activity
    where pid = ${pid}::int and abs(date_part('epoch', xact_start - ${since}::timestamptz)) < 0.002`.catch(
    (error: unknown) => {
      if ((error as { code?: string }).code !== "42501") throw error;
      const advice = `As a role with pg_signal_backend, run: select pg_terminate_backend(${pid})`;
      throw new SignalboxError("conflict", `Signalbox's database role may not end session ${pid}. ${advice}`);
    },
  );
  if (ended.length === 0)
    throw new SignalboxError("conflict", `Session ${pid} has ended that transaction already.`);
}
