import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { type OwnedJob, type RequestedWait } from "../../../engine/store";
import { formatDuration } from "../../../model/duration";
import type { WaitingFor } from "../../../model/jobs/job";
import { counted, listed } from "../../../model/text/words";
import type { StepKind } from "../model/step";
import { holdsUndoUp } from "../undo/start-undo";

interface Row {
  id: string;
  /** The undo that it waits for, as a rerun. */
  undoId: string | null;
  isUndo: boolean;
  isOver: boolean;
  /** The latest of the `count` steps that it waits in. */
  name: string | null;
  kind: StepKind | null;
  count: number;
  keys: string[] | null;
  childId: string | null;
  childIsUndoing: boolean;
  tries: number;
  dueInMs: number | null;
}

/** The names of steps and the keys of messages are often made from a payload. */
const FOR_FINDING: Partial<Record<WaitingFor["reason"], string>> = {
  sleep: "It is sleeping in a step",
  message: "It is waiting for a message",
  "child-job": "It is waiting for a child job",
  backoff: "One of its steps has failed, and waits for a retry",
};

function explain({
  undoId,
  isUndo,
  name,
  kind,
  count,
  keys,
  childId,
  childIsUndoing,
  tries,
  dueInMs,
}: Row): WaitingFor {
  const job = (id: string | null): WaitingFor["cause"] => (id === null ? null : { kind: "job", name: id });
  if (undoId)
    return {
      reason: "undo",
      message: `Waiting for job ${undoId} to undo the earlier run's steps`,
      cause: job(undoId),
    };
  if (name === null) return { reason: "not-due", message: "Its wait has just ended", cause: null };

  const more = count > 1 ? `, and in ${counted(count - 1, "other step")}` : "";
  const due = dueInMs === null || dueInMs > 0 ? `in ${formatDuration(dueInMs ?? 0)}` : "now";
  const inStep = `in step "${name}"${more}`;
  if (kind === "sleep")
    return { reason: "sleep", message: `Sleeping ${inStep}. The sleep ends ${due}`, cause: null };
  if (kind === "receive") {
    const timeout = dueInMs === null ? "The wait has no timeout" : `The wait times out ${due}`;
    const named = listed(
      (keys ?? []).map((key) => `"${key}"`),
      3,
    );
    const message = `Waiting for a message with ${keys?.length === 1 ? "the key" : "one of the keys"} ${named}, ${inStep}. ${timeout}`;
    return { reason: "message", message, cause: null };
  }
  if (kind === "job") {
    const what = `${childIsUndoing ? "the undo of " : ""}child job ${childId}`;
    const message = isUndo
      ? `The undo starts once ${what} has ended, ${inStep}`
      : `Waiting for ${what}, ${inStep}`;
    return { reason: "child-job", message, cause: job(childId) };
  }
  return {
    reason: "backoff",
    message: `Step "${name}" has failed ${counted(tries, "time")}, and is tried again ${due}`,
    cause: null,
  };
}

export async function explainWaits(
  sql: Queryable,
  jobs: readonly OwnedJob[],
): Promise<[string, RequestedWait][]> {
  const parked = jobs.filter(({ waitsFor }) => waitsFor === "steps");
  if (parked.length === 0) return [];
  const rows = await byIndex(
    sql,
    sql<Row[]>`
    select j.id, j.id <> j.owner as "isUndo", (
        (select true from signalbox.step_wake where job_id = j.id and (at <= now() and not recheck) is true limit 1)
        or (select true from unnest(s.keys) as k (key), lateral (select from signalbox.message where key = k.key limit 1) m
            where (select job_id from signalbox.message_wait where key = k.key order by id limit 1) = j.id limit 1)) is true as "isOver",
      s.name, s.kind, s.count, s.keys, s.child_id as "childId", s.tries,
      s.error is not null as "childIsUndoing", date_part('epoch', s.due_at - now()) * 1000 as "dueInMs",
      (select (select undo_job_id from signalbox.step_job where job_id = f.after_undo)
       from signalbox.step_job f where f.job_id = j.owner) as "undoId"
    from unnest(${parked.map(({ id }) => id)}::bigint[], ${parked.map(({ parkedOn }) => parkedOn)}::bigint[]) as j (id, owner)
    left join lateral (
      select s.*, count(*) over ()::integer from signalbox.step s
      where s.job_id = j.owner and s.settled is null and s.state in ('waiting', 'retrying')
        and (j.id = j.owner or s.kind = 'undo' or (select ${holdsUndoUp(sql)} from signalbox.step_job f where f.job_id = j.owner))
      order by began_after desc, kind = 'sleep', position limit 1) s on true`,
  );
  return rows.map((row) => {
    const wait = explain(row);
    return [
      row.id,
      {
        ...wait,
        forFinding: FOR_FINDING[wait.reason],
        isOver: row.isOver || (row.name ?? row.undoId) === null,
      },
    ];
  });
}
