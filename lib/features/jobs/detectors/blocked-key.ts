import { byIndex } from "../../../../db/by-index";
import { countFollowers, selectJobs, selectLastFailure, type FailingHead } from "../../../engine/store";
import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import type { Some } from "../../../model/group-by";
import { compact } from "../../../model/lists";
import { mayShowKey } from "../../../model/masking/shown-key";
import { counted, formatCount, listed } from "../../../model/text/words";
import { COUNT_CAP } from "../../../server/status-parts";
import {
  blamedCode,
  describeFailure,
  errorLine,
  failedStep,
  jobHref,
  previewed,
  stepFacts,
  type Detector,
  type Failure,
  type Observation,
  type Offer,
  type Pass,
} from "../../findings";
import type { Fact } from "../../findings/model/api";
import { blocksKey, failsOnlyAtKeys, heldKeys } from "../blocked-keys";

/** If a task has more blocked keys than this, they share a finding. */
const ONE_BY_ONE = 5;
const MOST_FINDINGS = 20;
/** What db/functions/key_at.sql gives for a payload that lacks the key. */
const NO_KEY = "(none)";

/** The key itself comes from a payload, so a cause is named by the job at its head. */
const causeOf = ({ task, id }: FailingHead): string => `blocked-key:${task}:${id}`;
const sharedCause = (task: string): string => `blocked-key:${task}`;

/** "tenant 7", or nothing for a key that a finding may not show. */
function nameKey({ settings }: Pass, { task, orderedBy, key }: FailingHead): string | undefined {
  const path = orderedBy === null ? "key" : (settings.tasks.get(task)?.concurrencyKey ?? "key");
  const value = orderedBy ?? key ?? "";
  if (orderedBy === NO_KEY) return `no ${path}`;
  return mayShowKey(value, path, settings.engine) ? `${path.replace(/\.id$/, "")} ${value}` : undefined;
}

async function readFailure({ sql }: Pass, id: string): Promise<Failure | undefined> {
  const [failure] = await byIndex(
    sql,
    sql<Failure[]>`
    select j.id as "jobId", coalesce(j.step_payload, j.payload) as payload, last.error, last.stack, last.finished_at as at
    from (${selectJobs(sql, { state: "live", id })}) j, lateral (${selectLastFailure(sql, sql`j.id`)}) last`,
  );
  return failure;
}

function remediesFor(heads: Some<FailingHead>): Offer[] {
  const [{ id, state }] = heads;
  const one = heads.length === 1;
  const note = one
    ? `The jobs behind job ${id} then run without it. It stays in History, to be rerun or edited. If it is running just now, it is killed.`
    : "The jobs behind them then run without them. They stay in History, to be rerun or edited. Any that is running just now is killed.";
  return compact<Offer>([
    {
      id: "set-aside",
      label: one ? "Set the job aside" : "Set the jobs aside",
      ...previewed(`Cancel ${counted(heads.length, "job")}`, note),
      steps: [{ do: "set-jobs-aside", ids: heads.map((head) => head.id) }],
    },
    one &&
      state !== "parked" && {
        id: "retry-job",
        label: "Retry it now",
        preview: `Make job ${id} due now${state === "scheduled" ? ", in place of its wait for a retry" : ""}. Mend the cause first. The key keeps its order.`,
        steps: [{ do: "run-job-now", id }],
      },
    {
      id: "see-job",
      label: `Open job ${id}`,
      preview: "Its page has its payload, and the error and log of each attempt.",
      href: jobHref(id),
    },
  ]);
}

async function observe(pass: Pass, cause: string, heads: Some<FailingHead>): Promise<Observation> {
  const { sql, now, settings, thresholds } = pass;
  const [head] = heads.sort((a, b) => b.failures - a.failures || Number(a.id) - Number(b.id));
  const { id, task, failures, state, runAt } = head;
  const followers = await countFollowers(sql, heads, COUNT_CAP);
  const failure = await readFailure(pass, id);

  const key = nameKey(pass, head);
  const waiting = counted(followers.count, "job", followers.capped);
  const failed = `has failed ${counted(failures, "time")}${failure ? ` ${describeFailure(failure)}` : ""}`;
  const isInStep = state === "parked";
  const retryIn = state === "scheduled" || isInStep ? runAt.getTime() - now : 0;
  const triesLeft = Math.max(1, (head.retries ?? settings.tasks.get(task)?.retries ?? 0) + 1 - failures);
  const next = isInStep
    ? "The step has retries of its own."
    : `It has ${counted(triesLeft, "try")} left${retryIn >= 1000 ? `, the next in ${formatDuration(retryIn)}` : ""}.`;
  const since = Math.min(...heads.map(({ firstFailedAt }) => firstFailedAt.getTime()));
  const named = heads.flatMap((each) => nameKey(pass, each) ?? []);
  return {
    cause,
    severity: now - since >= 15 * thresholds.blockedAfter ? "critical" : "warning",
    subject: { type: "task", name: task },
    summary:
      heads.length === 1
        ? `Job ${id} of task ${task} ${failed}, and holds up ${waiting} of ${key ?? "its key"}. ${next}`
        : `${formatCount(heads.length)} keys of task ${task} are blocked by failing jobs, which hold up ${waiting}. Job ${id}${key ? `, of ${key},` : ""} ${failed}.`,
    harm: { extent: [followers.count, failures] },
    evidence: {
      facts: compact<Fact>([
        { label: "Job at the head", value: id, href: jobHref(id) },
        named.length > 0 && {
          label: heads.length === 1 ? "Key" : "Keys",
          value: listed(named, 10),
          format: "code",
        },
        failure && { label: "Error", value: errorLine(failure), format: "code" },
        ...stepFacts(failure && failedStep(failure)),
        { label: "Failed attempts", value: failures },
        !isInStep && { label: "Tries left", value: triesLeft },
        { label: "Failing since", value: new Date(since).toISOString(), format: "time" },
        retryIn > 0 && { label: "Next try", value: runAt.toISOString(), format: "time" },
        { label: "Jobs behind", value: formatCount(followers.count, followers.capped) },
        followers.oldestAt && {
          label: "Longest wait",
          value: Math.max(0, now - followers.oldestAt.getTime()),
          format: "duration",
        },
      ]),
      links: [{ label: "Waiting jobs", href: consoleUrl("/triggers", { query: { task } }) }],
      code: failure && blamedCode(failure),
    },
    remedies: remediesFor(heads),
    explains: (await failsOnlyAtKeys(pass, task))
      ? [
          { type: "task", name: task },
          { type: "key", name: task },
        ]
      : [],
    reach: { since, jobs: heads.map((each) => each.id) },
  };
}

/** Each finding's cause and jobs. One that is open stays so while its job is tried again. */
function findingsOf(pass: Pass, task: string, heads: FailingHead[]): [string, Some<FailingHead>][] {
  const isBlocked = (head: FailingHead): boolean =>
    blocksKey(head, pass.settings) && pass.now - head.firstFailedAt.getTime() >= pass.thresholds.blockedAfter;
  const open = heads.filter((head) => pass.openAs(causeOf(head)));
  const others = heads.filter((head) => !open.includes(head));
  const [first, ...more] = others.filter(isBlocked);
  const alone = (head: FailingHead): [string, Some<FailingHead>] => [causeOf(head), [head]];
  if (!first) return open.map(alone);
  // Those that are about to block count too, or each would get a finding as it passed the threshold.
  const many = open.length + others.filter((head) => blocksKey(head, pass.settings)).length > ONE_BY_ONE;
  return many || pass.openAs(sharedCause(task))
    ? [...open.map(alone), [sharedCause(task), [first, ...more]]]
    : [...open, first, ...more].map(alone);
}

export const blockedKey: Detector = {
  kind: "blocked-key",
  order: 65,
  async detect(pass) {
    const found = [...(await pass.once(heldKeys))].flatMap(([task, heads]) => findingsOf(pass, task, heads));
    const isOpen = ([cause]: [string, unknown]): number => Number(pass.openAs(cause) !== undefined);
    const observations = [];
    for (const [cause, heads] of found.sort((a, b) => isOpen(b) - isOpen(a)).slice(0, MOST_FINDINGS))
      observations.push(await observe(pass, cause, heads));
    return observations;
  },
};
