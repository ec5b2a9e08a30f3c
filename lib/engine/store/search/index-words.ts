import { type Queryable, type Sql } from "../../../../db/connection";
import { indexedRead } from "../../../../db/indexed-read";
import type { Tags } from "../../../model/jobs/tags";
import type { RedactionKeys } from "../../../model/masking/secret-names";
import type { Position } from "../reads/job-order";
import { readJobs, selectJobs } from "../reads/select-jobs";
import { NEXT_SEGMENT, PUBLISHED_REDACTION, SEGMENT_IDS } from "./segments";

/** The stale segments of one step. Fewer new ones than this are left, since a search reads them in no time. */
const SEGMENTS = 8;
const MOST_SEGMENTS = 16;
/** A larger payload is left unread. */
const PAYLOAD_BYTES = 32 * 1024;
const ROWS_AT_ONCE = 256;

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

async function storeWords(
  tx: Queryable,
  segments: readonly number[],
  collect: () => WordsOfSegment,
): Promise<number> {
  const idRanges = `{${segments.map((segment) => `[${segment * SEGMENT_IDS},${(segment + 1) * SEGMENT_IDS})`).join()}}`;
  const found = new Map<number, { words: WordsOfSegment; unread: string[] }>();
  const jobs = tx<(JobText & { id: string })[]>`
    select id, concat_ws(' ', name, coalesce(first_task, task), key, error ->> 'name') as shown, tags,
      case when octet_length(payload) <= ${PAYLOAD_BYTES}::integer then payload end as payload, (error -> 'message')::text as error
    from (
      select id, name, first_task, task, key, error, tags, payload::text
      from (${selectJobs(tx, { state: "any", idRanges })}) j offset 0) j`;
  for await (const rows of jobs.cursor(ROWS_AT_ONCE)) {
    for (const job of rows) {
      const segment = Math.floor(Number(job.id) / SEGMENT_IDS);
      const own = found.get(segment) ?? { words: collect(), unread: [] };
      found.set(segment, own);
      own.words.add(job);
      if (job.payload === null) own.unread.push(job.id);
    }
  }
  const rows = [...found].map(
    ([
      segment,
      {
        words: { words, tags },
        unread,
      },
    ]) => {
      return { segment, unread, words: [...words].join(" "), tags: `\n${[...tags].join("\n")}\n` };
    },
  );
  await tx`delete from signalbox.job_words where segment = any (${segments}::bigint[])`;
  await tx`
    insert into signalbox.job_words (segment, unread, tags, words)
    select * from json_to_recordset(${JSON.stringify(rows)}::text::json) as w (segment bigint, unread bigint[], tags text, words text)`;
  return found.size;
}

/** Takes the next segments that have changed since they were indexed. */
async function takeStale(tx: Queryable, nextSegment: number): Promise<number[] | undefined> {
  const rows = await tx<{ segment: number }[]>`
    with oldest as materialized (select id, segment from signalbox.stale_words order by id limit 5000)
    delete from signalbox.stale_words where id = any (array(
      select id from oldest where segment >= ${nextSegment}::bigint or segment in (
        select segment from oldest where segment < ${nextSegment}::bigint group by segment order by min(id) limit ${SEGMENTS}::integer)))
    returning segment::float8`;
  return rows.length > 0
    ? [...new Set(rows.map(({ segment }) => segment).filter((segment) => segment < nextSegment))]
    : undefined;
}

/** Brings a little more of the search index up to date. Returns whether there may be more to do. */
export function indexWords(sql: Sql, { settledId, collector }: IndexStep): Promise<boolean> {
  return indexedRead(sql, async (tx) => {
    if ((await tx`select where pg_try_advisory_xact_lock(hashtext('signalbox.words'))`).length === 0)
      return false;
    const [turn] = await tx<[{ next: number; redaction: string }]>`
      select ${tx.unsafe(NEXT_SEGMENT)}::float8 as next, ${tx.unsafe(PUBLISHED_REDACTION)} as redaction`;
    const [redact, reveal] = JSON.parse(turn.redaction || "[]") as (string[] | null | undefined)[];
    const collect = collector({ redact: redact ?? [], reveal: reveal ?? [] });

    const stale = await takeStale(tx, turn.next);
    if (stale?.length) await storeWords(tx, stale, collect);
    const end = Math.floor((settledId + 1) / SEGMENT_IDS);
    if (end - turn.next < SEGMENTS) return stale !== undefined;

    let next = Math.min(end, turn.next + MOST_SEGMENTS);
    const segments = Array.from({ length: next - turn.next }, (_, at) => turn.next + at);
    if ((await storeWords(tx, segments, collect)) === 0) {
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
