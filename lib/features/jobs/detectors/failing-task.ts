import { countJobs } from "../../../engine/store";
import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { groupBy, type Some } from "../../../model/group-by";
import { compact, sumOf } from "../../../model/lists";
import { counted, formatCount } from "../../../model/text/words";
import { COUNT_CAP } from "../../../server/status-parts";
import {
  inSteps,
  jobHref,
  named,
  placeOf,
  previewed,
  stepFacts,
  type Detector,
  type Observation,
  type Offer,
  type Pass,
} from "../../findings";
import type { Fact, Subject } from "../../findings/model/api";
import { failsOnlyAtKeys } from "../blocked-keys";
import { readErrorGroups, type CommonError } from "../error-groups";
import {
  latestRate,
  readSuspectDeploy,
  readTaskAttempts,
  type Bucket,
  type Rate,
  type TaskAttempts,
} from "./failure-rates";

const SWITCHED_OFF = "failing-task:off";

type Failing = Omit<TaskAttempts, "buckets" | "steps"> &
  Rate & { total: number; began: number; isOfStep: boolean };

/** A sync rule throws to refuse a write, which is its job. These errors are never meant. */
function isBug({ timeout, name }: CommonError): boolean {
  return timeout || ["TypeError", "ReferenceError", "RangeError", "SyntaxError"].includes(name);
}

/**
 * Switching a task or rule off ends its finding, and it comes back on with a clean slate. So does a `blocked-key`, whose job's
 * failures say nothing of the task.
 */
async function sinceSwitchedOn(pass: Pass, runs: TaskAttempts[]): Promise<TaskAttempts[]> {
  const rules = await pass.sql<{ name: string }[]>`select name from signalbox.rule where state <> 'active'`;
  const before = pass.recall<Record<string, number>>(SWITCHED_OFF) ?? {};
  const offAt: Record<string, number> = {};
  const fresh = runs.map((run) => {
    const key = JSON.stringify([run.task, run.rule]);
    const off = pass.settings.tasks.get(run.task)?.paused || rules.some(({ name }) => name === run.rule);
    const at = off || pass.explained("key", run.task) ? pass.now : before[key];
    if (at) offAt[key] = at;
    const since = (buckets: Bucket[]): Bucket[] => buckets.filter(([start]) => start > (at ?? 0));
    return { ...run, buckets: since(run.buckets), steps: run.steps.map(since) };
  });
  pass.remember(SWITCHED_OFF, offAt);
  return fresh;
}

function remediesFor(subject: Subject, { task, sync, began }: Failing, failedJobs: number): Offer[] {
  const note = sync
    ? `Writes go on without rule ${subject.name} until you activate it.`
    : `Rule ${subject.name} runs no more jobs. Its triggers, new ones too, are held until you activate it.`;
  const stop: Offer =
    subject.type === "rule"
      ? {
          id: "deactivate-rule",
          label: "Deactivate the rule",
          preview: note,
          note,
          steps: [{ do: "deactivate-rule", rule: subject.name, kill: false, purge: false, hold: !sync }],
        }
      : {
          id: "pause-task",
          label: "Pause the task",
          preview: `Jobs of ${task} wait until you resume it, and spend no more retries. None is lost.`,
          steps: [{ do: "change", kind: "task", name: task, patch: { paused: true } }],
        };
  if (sync || failedJobs === 0) return [stop];
  const from = new Date(began).toISOString();
  const filter = { [subject.type]: subject.name, state: ["failed"], rerun: false, from };
  const jobs = counted(failedJobs, "failed job", failedJobs === COUNT_CAP);
  const rerun: Offer = {
    id: "rerun-jobs",
    label: "Rerun the failed jobs",
    ...previewed(`Rerun ${jobs}`, "Mend the cause first."),
    steps: [{ do: "bulk", request: { target: "jobs", action: "rerun", filter } }],
  };
  return [stop, rerun];
}

async function observe(pass: Pass, runs: Some<Failing>): Promise<Observation | undefined> {
  const { sql, now } = pass;
  const [worst] = runs.sort((a, b) => b.failed - a.failed);
  const { task, rule, sync, failed, attempts, began } = worst;
  const cause = `failing-task:${task}`;
  const subject: Subject =
    rule && runs.length === 1 ? { type: "rule", name: rule } : { type: "task", name: task };
  if (!pass.openAs(cause) && (pass.explained("task", task) || pass.explained("rule", rule))) return;
  // It may be about to be a `blocked-key`.
  if (!pass.openAs(cause) && (await failsOnlyAtKeys(pass, task))) return;
  const from = new Date(began);
  const ofRule = subject.type === "rule" || sync ? rule : undefined;
  const [error] = await readErrorGroups(sql, { task, rule: ofRule, sync }, { from }, 1);
  if (sync && !(error && isBug(error))) return;
  const deploy = await readSuspectDeploy(sql, task, began);
  const own = subject.type === "rule" ? { rule } : { task };
  const notRerun = { state: "failed", finishedSince: from, rerun: false } as const;
  const failedJobs = await countJobs(sql, { ...own, ...notRerun, limit: COUNT_CAP });

  const timedOut = error?.timeout && error.count === error.sampled;
  const verb = timedOut ? "timed out in" : "failed";
  const what = error && (error.timeout ? error.message : `${error.name}: ${error.message}`);
  const share = error ? error.count / error.sampled : 1;
  const how = share === 1 ? "with" : share > 0.5 ? "mostly with" : "with several errors, such as";
  const steps = error?.steps ?? [];
  const detail = `${what && !timedOut ? `, ${how} "${what}"` : ""}${inSteps(...steps)}${error?.code ? ` at ${placeOf(error.code)}` : ""}`;
  const lost = counted(failedJobs, sync ? "write" : "job", failedJobs === COUNT_CAP);
  const summary = [
    `${named(subject)} has ${verb} ${formatCount(failed)} of its last ${counted(attempts, "attempt")}${worst.isOfStep ? " at one step" : ""}${detail}.`,
    failedJobs > 0
      ? `${lost} ${failedJobs === 1 ? "has" : "have"} failed for good.`
      : "Its jobs are being retried.",
    deploy &&
      `It began after the deploy of release ${deploy.release}, ${formatDuration(now - deploy.at.getTime())} ago.`,
  ];
  const history = consoleUrl("/history", { query: { [subject.type]: subject.name, state: "failed", from } });
  return {
    cause,
    severity: failedJobs > 0 && failed >= 0.9 * attempts ? "critical" : "warning",
    subject,
    summary: summary.filter(Boolean).join(" "),
    harm: { extent: [failedJobs, failed / attempts], diagnosis: error?.name },
    reach: { since: began, errorHash: share > 0.5 ? error?.hash : undefined },
    evidence: {
      facts: compact<Fact>([
        what && { label: "Commonest error", value: what, format: "code", href: jobHref(error.jobId) },
        ...stepFacts(...steps),
        { label: "Failed attempts", value: sumOf(runs, ({ total }) => total) },
        { label: "Failed for good", value: failedJobs, href: history },
        deploy && { label: "Deployed", value: deploy.at.toISOString(), format: "time" },
        deploy && { label: "Release", value: deploy.release, format: "code" },
      ]),
      links: [{ label: "Failed jobs", href: history }],
      code: error?.code,
    },
    remedies: remediesFor(subject, worst, failedJobs),
  };
}

export const failingTask: Detector = {
  kind: "failing-task",
  order: 100,
  everyPasses: 2,
  async detect(pass) {
    const { failureWindow, failureCount, failureShare } = pass.thresholds;
    const runs = await readTaskAttempts(pass.sql, failureWindow, Math.ceil(failureCount / 2));
    if (runs.length === 0) return [];
    const failing: Failing[] = [];
    for (const { buckets, steps, ...run } of await sinceSwitchedOn(pass, runs)) {
      const leeway = pass.openAs(`failing-task:${run.task}`) ? 0.5 : 1;
      const [rate] = [buckets, ...steps]
        .flatMap((each) =>
          compact([latestRate(each)]).map((rate) => ({ ...rate, isOfStep: each !== buckets })),
        )
        .filter(
          ({ failed, attempts }) =>
            failed >= failureCount * leeway && failed >= attempts * failureShare * leeway,
        )
        .sort((a, b) => b.failed / b.attempts - a.failed / a.attempts);
      if (!rate) continue;
      const total = sumOf(buckets, ([, , failed]) => failed);
      const began = buckets.findLast(([, , failed]) => failed > 0)?.[0] ?? pass.now;
      failing.push({ ...run, ...rate, total, began });
    }
    const observations = [];
    for (const ofTask of groupBy(failing, ({ task }) => task)) observations.push(await observe(pass, ofTask));
    return observations;
  },
};
