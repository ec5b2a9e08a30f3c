import { transaction, type Queryable, type Sql } from "../../../db/connection";
import { notify } from "../../../db/notifications";
import { counted, listed } from "../../findings/words";
import { stopJobs } from "../../jobs/stop-jobs";
import { formatControl } from "../../model/controls";
import { SignalboxError } from "../../model/errors";
import type { RemedyStep } from "../../model/remedy";
import { activateRule } from "../../rules/activate-rule";
import { clearRuleJobs, switchRuleOff } from "../../rules/deactivate-rule";
import { removeRule } from "../../rules/remove-rule";
import { startBulk } from "../bulk/start-bulk";
import { changeControls } from "../controls/change-controls";
import { controlNode } from "../nodes/control-node";
import type { Audit } from "../route";
import { runDataStep } from "./run-data-step";

export interface StepCall {
  sql: Sql;
  actor: string;
  audit: Audit;
}

export interface StepResult {
  /** A clause in the past tense: "killed 8 jobs". */
  did: string;
  bulkId?: string;
}

/** Each step leaves the row in the audit log that the same action leaves when it is taken by its own route. */
export async function runStep(call: StepCall, step: RemedyStep): Promise<StepResult> {
  const { sql, actor, audit } = call;
  switch (step.do) {
    case "deactivate-rule": {
      const options = { kill: step.kill, purge: step.purge, hold: step.hold ?? false };
      await transaction(sql, async (tx) => {
        await switchRuleOff(tx, step.rule, options, actor);
        await audit(tx, { action: "rule.deactivate", target: step.rule, detail: options });
      });
      const { killed, stopping, cancelled, held } = await clearRuleJobs(sql, step.rule, options);
      const done = [
        `deactivated rule ${step.rule}`,
        killed + stopping > 0 && `killed ${counted(killed + stopping, "job")}`,
        cancelled > 0 && `cancelled ${counted(cancelled, "trigger")}`,
        held > 0 && `held ${counted(held, "trigger")}`,
      ];
      return { did: listed(done.filter((part) => part !== false)) };
    }
    case "activate-rule":
      return transaction(sql, async (tx) => {
        const { released, rerun } = await activateRule(tx, step.rule, { rerun: step.rerun ?? false }, actor);
        await audit(tx, { action: "rule.activate", target: step.rule, detail: { released, rerun } });
        const done = [`activated rule ${step.rule}`, `released ${counted(released, "job")}`];
        return { did: listed(rerun > 0 ? [...done, `reran ${counted(rerun, "job")}`] : done) };
      });
    case "remove-rule":
      await removeRule(sql, step.rule, actor, (tx, { cancelled }) =>
        audit(tx, { action: "rule.remove", target: step.rule, detail: { cancelled } }),
      );
      return { did: `removed rule ${step.rule}` };
    case "kill-jobs":
      return transaction(sql, async (tx) => {
        const { ended, requested } = await stopJobs(tx, step.ids, "kill", actor);
        const ids = [...ended, ...requested];
        const note = ids.length === 1 ? { target: ids[0] } : { detail: { ids } };
        if (ids.length > 0) await audit(tx, { action: "job.kill", ...note });
        return { did: `killed ${counted(ids.length, "job")}` };
      });
    case "bulk":
      return transaction(sql, async (tx) => {
        const { id, total, skipped, action, target } = await startBulk(tx, step.request, actor);
        await audit(tx, { action: `bulk.${action}`, target: id, detail: { ...step.request, total } });
        const rows = counted(total - skipped, target === "jobs" ? "job" : "delivery");
        return { did: `began to ${action.replace("-", " ")} ${rows}`, bulkId: id };
      });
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
      return runDataStep(call, step);
  }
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
