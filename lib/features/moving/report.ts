import type { Queryable } from "../../../db/connection";
import { indented, table } from "../../cli/toolkit/print";
import { LIMITS } from "../../model/limits";
import { counted, formatCount } from "../../model/text/words";
import type { Source, SourceName } from "./source";

/** Some jobs of one task, and what there is to say of them. */
interface Group {
  task: string;
  jobs: number;
  code: string;
  message: string;
  /** The first few, by their ids in the old queue. */
  examples: string[];
}

export interface JobsReport {
  /** The database's time. */
  at: string;
  moves: { task: string; jobs: number; keys: number }[];
  /** Of jobs that move. */
  differences: Group[];
  stays: Group[];
}

export interface ImportReport extends JobsReport {
  from: SourceName;
  schema: string;
  version: number;
  dryRun: boolean;
  /** Lines for the config. */
  schedules: string[];
  remarks: string[];
}

function explanationsFor({ name, keyName, explanations }: Source): Record<string, string> {
  const tagged = `They move without it, with the tag ${keyName}, and run too`;
  return {
    exhausted: "Out of attempts",
    "unknown-task": "The config has no task of this name. Add it, and import again",
    "not-chosen": "Not named by --task",
    new: "Added since the preview. Import again",
    busy: "Another session was changing them. Import again",
    "too-large": "The payload is past the limit of 1 MiB",
    "too-deep": `The payload is nested deeper than the limit of ${LIMITS.payloadDepth} levels`,
    "no-time": "The due time is not within the years 1 to 9999",
    series: `They run one at a time with a job that stays in ${name}. Import again once that has gone`,
    "key-shared": `A job that is due earlier has the same key, and keeps it. ${tagged}`,
    "key-in-use": `An unfinished job here has the same key. ${tagged}`,
    "key-too-long": `The key is past the limit of ${LIMITS.nameLength} characters. ${tagged}`,
    retries: "They keep the retries that they have left, which are not the task's. New jobs get the task's",
    timeout: "The task's timeout is shorter than their time limit, and holds for them",
    chained:
      "They still run one at a time, each behind the one before. For new jobs, set concurrency: 1 and a concurrencyKey",
    ...explanations,
  };
}

/** What the transaction's plan comes to. */
export async function reportPlan(tx: Queryable, source: Source): Promise<JobsReport> {
  const explanations = explanationsFor(source);
  const groups = await tx<(Omit<Group, "message"> & { stays: boolean })[]>`
    select task, count(*)::integer as jobs, code, stays, array_agg(ref order by place) filter (where place <= 3) as examples
    from (
      select *, row_number() over (partition by task, code order by position) as place from (
        select task, ref, position, stays as code, true as stays from moving where stays is not null
        union all
        select m.task, ref, position, code, false from moving m join moving_choice using (position),
          unnest(quirks || array[nullif(key_fate, 'kept'), case when own_retries then 'retries' end,
            case when shorter_timeout then 'timeout' end, case when chained then 'chained' end]) as code
        where code is not null) said) placed
    group by task, code, stays order by task, code`;
  const explained = (wanted: boolean): Group[] =>
    groups.flatMap(({ stays, ...group }) =>
      stays === wanted ? { ...group, message: explanations[group.code] ?? group.code } : [],
    );
  const moves = await tx<JobsReport["moves"]>`
    select task, count(*)::integer as jobs, (count(*) filter (where key_fate = 'kept'))::integer as keys
    from moving_choice group by task order by task`;
  const [{ at }] = await tx<[{ at: string }]>`select to_json(now()) #>> '{}' as at`;
  return { at, moves: [...moves], differences: explained(false), stays: explained(true) };
}

export const total = (groups: readonly { jobs: number }[]): number =>
  groups.reduce((sum, { jobs }) => sum + jobs, 0);

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ["", heading, ...indented(lines)] : [];
}

function groupLines(groups: readonly Group[]): string[] {
  return table(
    groups.map(({ task, jobs, message, examples }) => [
      task,
      formatCount(jobs),
      `${message} (${jobs > 1 ? "first id" : "id"} ${examples[0]})`,
    ]),
  );
}

export function reportLines(report: ImportReport): string[] {
  const { from, schema, version, dryRun, moves, differences, stays, schedules, remarks } = report;
  const moved = `${dryRun ? "Would move" : "Moved"} ${counted(total(moves), "job")}`;
  return [
    `${moved} from ${from} (schema ${schema}, version ${version})`,
    ...indented(
      table(
        moves.map(({ task, jobs, keys }) => [
          task,
          formatCount(jobs),
          keys ? `${formatCount(keys)} with a key` : "",
        ]),
      ),
    ),
    ...section("What differs here, or has no equivalent:", groupLines(differences)),
    ...section(`Left in ${from}: ${counted(total(stays), "job")}`, groupLines(stays)),
    ...section("For your config:", schedules),
    ...(remarks.length > 0 ? ["", ...remarks] : []),
  ];
}
