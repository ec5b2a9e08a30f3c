import type { Queryable } from "../../../../db/connection";
import { readCatalogue } from "../../../config/catalogue";
import { readLastDeploy } from "../../../config/deploys";
import { readJobs, selectAttempts } from "../../../engine/store";
import { compact } from "../../../model/lists";
import { loadParts, type Feature } from "../../../runtime/feature";
import { TRAFFIC_ACTIONS } from "../../../server/audit/traffic";
import { framesOf, type Failure } from "../evidence";
import { findHarmed, isGathering } from "../leftovers/gather";
import { LEAD_MS, reachOf } from "../leftovers/reach";
import { oneWithLeftovers } from "../leftovers/read-leftovers";
import { asViewersSee } from "../mask-finding";
import type { BlamedCode, Finding, Subject } from "../model/api";
import type { Suffered } from "../model/reach";
import { readFinding, type StoredFinding } from "../stored-finding";
import { asOf } from "../worst-moment";

export const MOST_ROWS = 200;
const MOST_FRAMES = 30;

export interface Happening {
  at: string;
  text: string;
}

declare module "../../../runtime/feature" {
  interface FeatureParts {
    /** What the feature did about a finding, for the timeline of its report. */
    findingTimeline(sql: Queryable, findingId: string): Promise<Happening[]>;
  }
}

export interface Action {
  at: string;
  actor: string;
  action: string;
  target: string | null;
  detail: Record<string, unknown>;
  after: Record<string, unknown> | null;
}

export interface PostMortem {
  /** At its worst, even while it is open. */
  finding: Finding;
  now: string;
  beganAt: string;
  /** Its detector knew when it began. Otherwise `beganAt` is only where the search for harm starts. */
  beganKnown: boolean;
  happenings: Happening[];
  frames: BlamedCode["frame"][];
  suffered: Suffered[];
  /** More were harmed than `suffered` has counted. */
  capped: boolean;
  /** How far its leftovers have been looked for. Those of a finding that an earlier release closed never are. */
  search: "done" | "under way" | "none";
  /** All whose trouble it accounted for. */
  explained: Subject[];
  actions: Action[];
}

/** Those during the incident, and the last one before it. */
async function readDeploys(sql: Queryable, from: Date, to: Date): Promise<Happening[]> {
  const before = await readLastDeploy(sql, from);
  const during = await sql<{ at: Date; release: string }[]>`
    select at, coalesce(release, code_version) as release from signalbox.deploy
    where at > ${from}::timestamptz and at <= ${to}::timestamptz order by id limit ${MOST_ROWS}::int`;
  return compact([before, ...during]).map(({ at, release }) => ({
    at: at.toISOString(),
    text: `Release ${release} was deployed.`,
  }));
}

/** Every operator's action during the incident, and those on this finding since. It skips through the index from one kind to the next. */
function readActions(sql: Queryable, id: string, from: Date, to: Date): Promise<Action[]> {
  const first = sql`order by audit.at, audit.id limit ${MOST_ROWS + 1}::int`;
  return sql<Action[]>`
    with recursive kind (name) as (
      select min(action) from signalbox.audit
      union all
      select (select min(action) from signalbox.audit where action > name) from kind where name is not null)
    select to_json(at) as at, actor, action, target, detail, after from (
      select found.* from kind, lateral (
        select * from signalbox.audit
        where action = name and at >= ${from}::timestamptz and at <= ${to}::timestamptz ${first}) found
      where name <> all (${TRAFFIC_ACTIONS}::text[]) and name not like 'session.%'
      union all
      (select * from signalbox.audit where target = ${id} and action like 'finding.%' and at > ${to}::timestamptz ${first})) audit
    ${first}`;
}

/** The blamed job's whole stack, for as long as history has it. The finding itself keeps only the innermost line. */
async function readFrames(sql: Queryable, code: BlamedCode | undefined): Promise<BlamedCode["frame"][]> {
  if (!code) return [];
  const { jobId, frame } = code;
  const failures = [
    ...(await readJobs(sql, { state: "finished", id: jobId, limit: 1 }, ["error", "stack"])),
    ...(await sql<
      Pick<Failure, "error" | "stack">[]
    >`select error, stack from (${selectAttempts(sql, { jobId, limit: 10 })}) a`),
  ];
  const stacks = failures.map(({ error, stack }) => (stack?.frames.length ? stack.frames : framesOf(error)));
  const whole = stacks.find((frames) => frames.some(({ file }) => file === frame.file));
  return whole?.slice(0, MOST_FRAMES) ?? [frame];
}

function atItsWorst(stored: StoredFinding): StoredFinding {
  return stored.worst ? { ...stored, ...asOf(stored.worst) } : stored;
}

/** A report is passed around, so whoever asks for it gets what a viewer would. */
export async function readPostMortem(
  sql: Queryable,
  features: readonly Feature[],
  id: string,
): Promise<PostMortem> {
  const stored = atItsWorst(await readFinding(sql, id));
  const [{ now }] = await sql<[{ now: Date }]>`select now()`;
  const reach = reachOf(stored);
  const [from, to] = [new Date(reach.since), stored.closedAt ?? now];
  const { suffered, cursors } =
    stored.gathered ?? (await findHarmed(sql, await loadParts(features, "leftovers"), stored, to)).gathered;
  const timelines = await Promise.all(
    (await loadParts(features, "findingTimeline")).map((read) => read(sql, id)),
  );
  const actions = await readActions(sql, id, from, to);
  const report: PostMortem = {
    finding: await oneWithLeftovers(sql, features, stored),
    now: now.toISOString(),
    beganAt: new Date(reach.began ?? from).toISOString(),
    beganKnown: reach.began !== undefined || reach.since !== stored.openedAt.getTime() - LEAD_MS,
    happenings: [...(await readDeploys(sql, from, to)), ...timelines.flat()],
    frames: await readFrames(sql, stored.evidence.code),
    suffered,
    capped: Object.keys(cursors).length > 0,
    search: !isGathering(stored) ? "done" : stored.unsettled ? "under way" : "none",
    explained: [...reach.subjects, ...stored.explains],
    actions,
  };
  return asViewersSee(report, (await readCatalogue(sql)).engine);
}
