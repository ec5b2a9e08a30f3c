import { askForStacks, readJobs, readStacks } from "../../../../engine/store";
import { groupBy } from "../../../../model/group-by";
import type { Stack } from "../../../../model/jobs/evidence";
import { stepAtLine } from "../../../../model/jobs/step-at-line";
import { maskStep } from "../../../../model/masking/mask-step";
import { codeInStack, type Pass } from "../../../findings";
import type { BlamedCode } from "../../../findings/model/api";
import type { RunningJob } from "./running-jobs";

// Finding an awaiting handler holds its worker up, so an attempt is asked once, a worker for one job only, and a
// rule or task for so many stacks a minute. A pass never waits for an answer: a later one collects it.
const SAMPLE = 8;
const PER_MINUTE = 16;
const ANSWER_MS = 30_000;

interface Asked {
  attempt: string;
  at: number;
  /** Until it is answered. */
  requestId?: string;
  mode?: Stack["mode"];
  code?: BlamedCode;
  step?: string;
  host?: string;
}

type Memory = Record<string, { asked: Asked[]; askedAt: number[] }>;

/** Where the jobs of a rule or task are, going by a sample of their stacks. */
export interface StackSample {
  /** None of those asked has answered yet. */
  awaited: boolean;
  mode: Stack["mode"];
  /** The commonest line. */
  code: BlamedCode | undefined;
  /** The steps that run at that line, without the user's data. */
  steps: string[];
  /** The host that they wait for, if their task has `http`. */
  host: string | undefined;
  sampled: number;
  /** How many of the sample are at that line, or spin in its function. */
  there: number;
}

const attemptOf = ({ id, startedAt }: RunningJob): string => `${id}@${startedAt.getTime()}`;

async function stepInStack(sql: Pass["sql"], jobId: string, stack: Stack): Promise<string | undefined> {
  const name = stepAtLine(stack);
  if (name === undefined) return undefined;
  const [job] = await readJobs(sql, { state: "any", id: jobId, limit: 1 }, ["payload"]);
  return job && maskStep(name, job.payload);
}

async function collect({ sql }: Pass, samples: Memory[string][]): Promise<void> {
  const asked = samples.flatMap((sample) => sample.asked);
  const ids = asked.flatMap(({ requestId }) => requestId ?? []);
  if (ids.length === 0) return;
  for (const { id, jobId, stack } of await readStacks(sql, ids)) {
    const entry = asked.find(({ requestId }) => requestId === id);
    const code = stack ? codeInStack(jobId, stack) : undefined;
    const step = stack ? await stepInStack(sql, jobId, stack) : undefined;
    if (entry)
      Object.assign(entry, { requestId: undefined, mode: stack?.mode, code, step, host: stack?.host });
  }
}

async function ask({ sql, now }: Pass, jobs: readonly RunningJob[]): Promise<Asked[]> {
  if (jobs.length === 0) return [];
  const requests = await askForStacks(sql, jobs);
  return jobs.map((job) => ({
    attempt: attemptOf(job),
    at: now,
    requestId: requests.find(({ jobId }) => jobId === job.id)?.id,
  }));
}

function summariseStacks(asked: readonly Asked[]): StackSample {
  const modes = asked.flatMap(({ mode }) => mode ?? []);
  const codes = asked.flatMap(({ code }) => code ?? []);
  const [place = []] = groupBy(codes, ({ activity, frame }) =>
    JSON.stringify([frame.file, activity === "spinning" ? frame.function : frame.line]),
  );
  const code = groupBy(place, ({ frame }) => String(frame.line))[0]?.[0];
  const steps = asked.flatMap((each) => (place.some((there) => there === each.code) && each.step) || []);
  return {
    awaited: modes.length === 0 && asked.some(({ requestId }) => requestId),
    mode: asked.find((each) => code && each.code === code)?.mode ?? modes[0] ?? "unknown",
    code,
    steps: [...new Set(steps)].sort(),
    host: asked.find(({ host }) => host)?.host,
    sampled: modes.length,
    there: place.length,
  };
}

/** By cause. */
export async function sampleStacks(
  pass: Pass,
  groups: readonly { cause: string; jobs: readonly RunningJob[] }[],
): Promise<Map<string, StackSample>> {
  const before = pass.recall<Memory>("stacks") ?? {};
  const memory: Memory = {};
  await collect(pass, Object.values(before));
  for (const { cause, jobs } of groups) {
    const attempts = new Set(jobs.map(attemptOf));
    const asked = (before[cause]?.asked ?? []).filter(
      ({ attempt, at, requestId }) => attempts.has(attempt) && !(requestId && pass.now - at > ANSWER_MS),
    );
    const askedAt = (before[cause]?.askedAt ?? []).filter((at) => pass.now - at < 60_000);
    const wasAsked = (job: RunningJob): boolean => asked.some(({ attempt }) => attempt === attemptOf(job));
    const unasked = groupBy(jobs, ({ backend }) => backend)
      .filter((neighbours) => !neighbours.some(wasAsked))
      .map(([longest]) => longest);
    const room = pass.preview ? 0 : Math.min(SAMPLE - asked.length, PER_MINUTE - askedAt.length);
    const fresh = await ask(pass, unasked.slice(0, Math.max(0, room)));
    memory[cause] = { asked: [...asked, ...fresh], askedAt: [...askedAt, ...fresh.map(({ at }) => at)] };
  }
  pass.remember("stacks", memory);
  return new Map(Object.entries(memory).map(([cause, { asked }]) => [cause, summariseStacks(asked)]));
}
