import type { Queryable } from "../../../../db/connection";
import { readCatalogue } from "../../../config/catalogue";
import type { Tally } from "../../../model/tally";
import { findNamed } from "../../../server/find-named";
import { readOpenFindings, thresholdsOf } from "../../findings";
import { readErrorGroups } from "../../jobs";
import {
  coarsestSpans,
  describeRange,
  percentiles,
  readReleaseTallies,
  readTallySteps,
  readTimeNames,
  resolveRange,
  sumSteps,
} from "../../look-back";
import type { RangeQuery } from "../../look-back/model/api";
import { getTasks } from "../../queues";
import type { Runs, TaskReport } from "../model/task-report";
import { attemptsOf, timeSpentOf } from "../time-spent";
import { readUsual } from "../usual/read-usual";
import { readSpells } from "../usual/spells";
import { readSources } from "./read-sources";
import { readTaskMemory } from "./read-task-memory";

const ERRORS_SHOWN = 10;

const endedOf = ({ completed, failed, killed }: Tally): number => completed + failed + killed;

export async function getTaskReport(sql: Queryable, name: string, query: RangeQuery): Promise<TaskReport> {
  const [tasks, range, settings, spells, open] = await Promise.all([
    getTasks(sql, { builtIn: true }),
    resolveRange(sql, query),
    readCatalogue(sql),
    readSpells(sql),
    readOpenFindings(sql),
  ]);
  const task = findNamed("task", name, tasks);
  const spans = coarsestSpans(range);
  const findings = open.filter(({ subject, explains }) =>
    [subject, ...explains].some((each) => each.type === "task" && each.name === name),
  );
  const usualUntil = Math.min(
    range.now - thresholdsOf(settings).usualAfter,
    findings.find(({ kind }) => kind === "slower-than-usual")?.reach?.since ?? Infinity,
  );
  const [steps, usualRuns, releases, errors, memory, sources] = await Promise.all([
    readTallySteps(sql, spans, [name]),
    readUsual(
      sql,
      name,
      usualUntil,
      spells.filter((spell) => spell.task === name),
    ),
    readReleaseTallies(sql, name),
    readErrorGroups(
      sql,
      { task: name, sync: false },
      { from: new Date(range.from), to: new Date(range.to) },
      ERRORS_SHOWN,
    ),
    readTaskMemory(sql, name),
    readSources(sql, name, spans),
  ]);
  const [tally, usual] = [sumSteps(steps), usualRuns?.tally];
  const names = await readTimeNames(
    sql,
    [tally, usual, ...releases].flatMap((each) => Object.keys(each?.spent ?? {})),
  );
  const runsOf = (of: Tally): Runs => ({
    attempts: attemptsOf(of),
    failureRate: of.failed / Math.max(1, endedOf(of)),
    duration: percentiles(of.durations),
    timeSpent: timeSpentOf(of, names),
  });

  const { completed, failed, killed, heldMs } = tally;
  return {
    ...task,
    ...describeRange(range),
    completed,
    failed,
    killed,
    heldMs,
    wait: percentiles(tally.waits),
    duration: percentiles(tally.durations),
    perMinute: endedOf(tally) / ((Math.min(range.to, range.now) - range.from) / 60_000),
    failureRate: endedOf(tally) > 0 ? failed / endedOf(tally) : null,
    timeSpent: timeSpentOf(tally, names),
    usual: usual ? runsOf(usual) : null,
    errors: errors.map(({ name, message, count, steps, jobId, at }) => ({
      name,
      message,
      count,
      steps,
      jobId,
      at: at.toISOString(),
    })),
    memory,
    releases: releases
      .filter((each) => attemptsOf(each) > 0)
      .map(({ release, from, to, ...own }) => ({
        release,
        from: new Date(from).toISOString(),
        to: new Date(Math.min(to, range.now)).toISOString(),
        ...runsOf(own),
      })),
    sources,
    findingIds: findings.map(({ id }) => id),
  };
}
