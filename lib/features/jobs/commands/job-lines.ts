import { details, indented } from "../../../cli/toolkit/print";
import { stackLines } from "../../../cli/toolkit/stack-lines";
import type { Attempt, Job, LateFault } from "../../../model/jobs/job";
import { LATE_FAULTS } from "../../../model/jobs/late-fault";
import { errorLines } from "../../../model/text/error-text";
import type { JobSummary } from "../model/jobs";

const LONGEST_VALUE = 500;

export function why({ waitingFor, error }: Job | JobSummary): string {
  if (waitingFor) return `${waitingFor.reason}: ${waitingFor.message}`;
  return error ? `${error.message}${error.step ? ` (in step ${error.step})` : ""}` : "-";
}

function brief(value: unknown): string {
  const text = JSON.stringify(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}… (--json has it whole)` : text;
}

function attemptLines({ number, outcome, node, release, startedAt, error, stack, logs }: Attempt): string[] {
  return [
    "",
    `Attempt ${number}: ${outcome ?? "running"} on ${node}, started ${startedAt}${release ? `, release ${release}` : ""}`,
    ...indented([
      ...logs.flatMap(({ at, level, message }) => `${at} ${level.padEnd(5)} ${message}`.split("\n")),
      ...(error?.step ? [`In step ${error.step}:`] : []),
      ...(error ? errorLines(error) : []),
      ...(stack ? stackLines(stack) : []),
    ]),
  ];
}

function lateFaultLines({ kind, attempt, at, error }: LateFault): string[] {
  return [
    "",
    `Late fault at ${at}: code left running by attempt ${attempt} ${LATE_FAULTS[kind]}`,
    ...indented(errorLines(error)),
  ];
}

export function jobLines(job: Job): string[] {
  const { percent = null, message = null } = job.progress ?? {};
  const stopped = job.stopBy ? ` (${job.stop ? `${job.stop} asked for ` : ""}by ${job.stopBy})` : "";
  return [
    ...details([
      ["Job", `${job.id} ${job.name}`],
      ["State", `${job.state}${stopped}`],
      [job.waitingFor ? "Why it waits" : "Error", (job.waitingFor ?? job.error) && why(job)],
      ["Progress", job.progress && [percent === null ? "" : `${percent}%`, message].join(" ").trim()],
      ["Task", job.task],
      ["Queue", job.queue],
      ["Priority", job.priority],
      [
        "Tags",
        Object.entries(job.tags)
          .map((tag) => tag.join(":"))
          .join(", ") || null,
      ],
      ["Due", job.runAt],
      ["Parent", job.parentId],
      ["Rerun as", job.rerunId],
      ["Steps", job.hasSteps ? `signalbox steps list ${job.id}` : null],
      ["Payload", brief(job.payload)],
      ["Result", job.result === null ? null : brief(job.result)],
    ]),
    ...job.attempts.flatMap(attemptLines),
    ...job.lateFaults.flatMap(lateFaultLines),
  ];
}
