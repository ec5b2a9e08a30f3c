import { type Queryable, type Sql } from "../../../../db/connection";
import { indexedRead } from "../../../../db/indexed-read";
import { tryLock } from "../../../../db/locks";
import type { Tags } from "../../../model/jobs/tags";
import type { RedactionKeys } from "../../../model/masking/secret-names";
import type { Position } from "../reads/job-order";
import { readJobs, selectJobs } from "../reads/select-jobs";
import { NEXT_SEGMENT, PUBLISHED_REDACTION, SEGMENT_IDS } from "./segments";

/** The new segments of one step. Fewer than the least are left, since a search reads them in no time. */
const [LEAST_NEW, MOST_NEW] = [8, 16];
const MOST_STALE = 64;
/** A job whose payload and error's message are larger together is left unread. */
const JOB_BYTES = 32 * 1024;
/** A read ends with the segment in which its text passes this length. One segment may have 4 MiB of payloads. */
const READ_LENGTH = 2 ** 20;

/** What a search reads of a job. `payload` and `error` are JSON. */
export interface JobText {
  /** Its name, task and key, and its error's name. */
  shown: string;
  payload: string | null;
  error: string | null;
  tags: Tags | null;
}

/** Collects a segment's words and tags. A word holds no white space, and a tag no line break. */
export interface WordsOfSegment {
  add(job: JobText): void;
  words: Iterable<string>;
  tags: Iterable<string>;
}

export interface IndexStep {
  /** No job can appear with this id or a lower one. */
  settledId: number;
  /** Is given the config's keys for secrets. */
  collector(keys: RedactionKeys): () => WordsOfSegment;
}

interface Reading {
  /** By segment, for those that have jobs. */
  found: Map<number, { words: WordsOfSegment; unread: string[] }>;
  /** The segments that were read. They are the lowest of those asked for, and at least one. */
  done: readonly number[];
}

async function readSegments(
  tx: Queryable,
  segments: readonly number[],
  collect: () => WordsOfSegment,
): Promise<Reading> {
  const idRanges = `{${segments.map((segment) => `[${segment * SEGMENT_IDS},${(segment + 1) * SEGMENT_IDS})`).join()}}`;
  const fits = tx`octet_length(payload) + coalesce(octet_length(message), 0) <= ${JOB_BYTES}::integer`;
  const jobs = tx<(JobText & { id: string })[]>`
    select id, shown, tags, case when ${fits} then payload end as payload, case when ${fits} then message end as error
    from (
      select id, concat_ws(' ', name, coalesce(first_task, task), key, error ->> 'name') as shown, tags, payload::text,
        (error -> 'message')::text as message
      from (${selectJobs(tx, { state: "any", idRanges, order: "id" })}) j order by id offset 0) j`;
  const found: Reading["found"] = new Map();
  let length = 0;
  for await (const rows of jobs.cursor(SEGMENT_IDS)) {
    for (const job of rows) {
      const segment = Math.floor(Number(job.id) / SEGMENT_IDS);
      if (length >= READ_LENGTH && !found.has(segment))
        return { found, done: segments.filter((each) => each < segment) };
      const own = found.get(segment) ?? { words: collect(), unread: [] };
      found.set(segment, own);
      own.words.add(job);
      if (job.payload === null) own.unread.push(job.id);
      length += lengthOf(job);
    }
  }
  return { found, done: segments };
}

function lengthOf({ shown, payload, error, tags }: JobText): number {
  return (
    shown.length + (payload?.length ?? 0) + (error?.length ?? 0) + (tags ? JSON.stringify(tags).length : 0)
  );
}

async function storeWords(tx: Queryable, { found, done }: Reading): Promise<void> {
  const rows = Array.from(found, ([segment, own]) => ({
    segment,
    unread: own.unread,
    words: [...own.words.words].join(" "),
    tags: `\n${[...own.words.tags].join("\n")}\n`,
  }));
  await tx`delete from signalbox.job_words where segment = any (${done}::bigint[])`;
  await tx`
    insert into signalbox.job_words (segment, unread, tags, words)
    select * from json_to_recordset(${JSON.stringify(rows)}::text::json) as w (segment bigint, unread bigint[], tags text, words text)`;
}

interface Stale {
  segment: number;
  /** Its rows of `stale_words`. One that is added after these were read outlasts the step. */
  notes: string[];
  /** Whether it has lost jobs to retention. */
  shrunk: boolean;
}

/** The segments that changed longest ago. Those that are not indexed yet come on top, since they need no reading. */
function readStale(tx: Queryable, nextSegment: number): Promise<Stale[]> {
  return tx<Stale[]>`
    with oldest as materialized (
      select segment::float8, array_agg(id) as notes, bool_or(shrunk) as shrunk, min(id) as first
      from (select * from signalbox.stale_words order by id limit 5000) as note group by segment)
    (select segment, notes, shrunk from oldest where segment < ${nextSegment}::float8 order by first limit ${MOST_STALE}::integer)
    union all
    select segment, notes, shrunk from oldest where segment >= ${nextSegment}::float8`;
}

async function refreshStale(
  tx: Queryable,
  stale: readonly Stale[],
  nextSegment: number,
  collect: () => WordsOfSegment,
): Promise<void> {
  const indexed = stale.map(({ segment }) => segment).filter((segment) => segment < nextSegment);
  const reading = indexed.length > 0 ? await readSegments(tx, indexed, collect) : undefined;
  if (reading) await storeWords(tx, reading);
  const settled = stale.filter(({ segment }) => segment >= nextSegment || reading?.done.includes(segment));
  await tx`delete from signalbox.stale_words where id = any (${settled.flatMap(({ notes }) => notes)}::bigint[])`;
}

/** Brings a little more of the search index up to date. Returns whether there may be more to do. */
export function indexWords(sql: Sql, { settledId, collector }: IndexStep): Promise<boolean> {
  return indexedRead(sql, async (tx) => {
    if (!(await tryLock(tx, "words"))) return false;
    const [turn] = await tx<[{ next: number; redaction: string }]>`
      select ${tx.unsafe(NEXT_SEGMENT)}::float8 as next, ${tx.unsafe(PUBLISHED_REDACTION)} as redaction`;
    const [redact, reveal] = JSON.parse(turn.redaction || "[]") as (string[] | null | undefined)[];
    const collect = collector({ redact: redact ?? [], reveal: reveal ?? [] });

    const stale = await readStale(tx, turn.next);
    if (stale.length > 0) await refreshStale(tx, stale, turn.next, collect);
    // Expired jobs go before more are added, or under a steady load the index would outgrow retention.
    if (stale.some(({ shrunk }) => shrunk)) return true;
    const end = Math.floor((settledId + 1) / SEGMENT_IDS);
    if (end - turn.next < LEAST_NEW) return stale.length > 0;

    const segments = Array.from({ length: Math.min(end - turn.next, MOST_NEW) }, (_, at) => turn.next + at);
    const reading = await readSegments(tx, segments, collect);
    await storeWords(tx, reading);
    let next = turn.next + reading.done.length;
    if (reading.found.size === 0) {
      // Their jobs have expired, as may millions more.
      const after: Position = ["", String(next * SEGMENT_IDS - 1)];
      const [first] = await readJobs(tx, { state: "any", order: "id", after, limit: 1 }, ["id"]);
      next = Math.min(end, Math.floor(Number(first?.id ?? Infinity) / SEGMENT_IDS));
      await tx`delete from signalbox.job_words where segment >= ${turn.next}::bigint and segment < ${next}::bigint`;
    }
    await tx`update signalbox.words_progress set next_segment = ${next}::bigint, redaction = ${turn.redaction}::text`;
    return true;
  });
}
