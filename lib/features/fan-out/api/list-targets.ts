import type { Queryable } from "../../../../db/connection";
import { selectJobs } from "../../../engine/store";
import type { Page } from "../../../model/api/common";
import { LIMITS } from "../../../model/limits";
import { isFinished, type FinishedState } from "../../../model/states";
import { wholeNumber } from "../../../model/validate";
import { decodeCursor, toPage } from "../../../server/paging";
import type { TargetQuery, TargetView } from "../model";
import { matchingPositions, targetState } from "../read-results";
import { readFanOut } from "../stored-fan-out";
import { hasError } from "./get-fan-out";

const LABEL_LENGTH = 200;

type Item = NonNullable<TargetView["items"][number]> & { stage: number };

interface Row {
  position: number;
  firstStage: number;
  text: string;
  items: Item[] | null;
}

function toLabel(text: string): string {
  const characters = [...text];
  if (characters.length > LABEL_LENGTH) return `${characters.slice(0, -1).join("")}…`;
  return text.startsWith('"') ? (JSON.parse(text) as string) : text;
}

/** A page of the grid. One statement, so that an item on its way to history is seen exactly once. */
export async function listTargets(
  sql: Queryable,
  jobId: string,
  { limit, cursor, from, state, stage, error }: TargetQuery,
): Promise<Page<TargetView>> {
  const start = decodeCursor(wholeNumber(0, LIMITS.fanOutItems), cursor) ?? from;
  const fan = await readFanOut(sql, jobId);
  const id = sql`${fan.id}::bigint`;
  const filter = { state, stage, error: error === undefined ? undefined : hasError(sql, error) };
  const rows = await sql<Row[]>`
    select p.position, t.first_stage as "firstStage", left(t.target, ${LABEL_LENGTH + 1}::integer) as text,
      (select json_agg(item order by stage) from (
        select stage, job_id::text as "jobId", state, error from signalbox.work_item
        where fan_out_id = ${id} and position = p.position
        union all
        select item_stage, id::text, state, null from (${selectJobs(sql, { state: "live", itemOf: fan.id })}) live
        where item_position = p.position
      ) as item) as items
    from (${matchingPositions(sql, fan, filter, { from: start, limit: limit + 1 })}) as p
    cross join lateral (select * from signalbox.fan_out_target where fan_out_id = ${id} and position = p.position limit 1) as t
    order by p.position`;

  function toView({ position, firstStage, text, items }: Row): TargetView {
    const ended = items?.findLast((item): item is Item & { state: FinishedState } => isFinished(item.state));
    return {
      position,
      label: toLabel(text),
      state: targetState(fan, ended),
      firstStage,
      items: fan.stages.map((_, stage) => {
        const item = items?.find((each) => each.stage === stage);
        return item ? { jobId: item.jobId, state: item.state, error: item.error } : null;
      }),
    };
  }
  return toPage(rows, limit, (row) => row.position + 1, toView);
}
