import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { readState } from "../../../engine/store";
import { SignalboxError } from "../../../model/errors";
import { checkMessage } from "../messages/send-message";
import type { EndWait } from "../model/api";
import type { StepKind, StepState } from "../model/step";
import { wakeJobs } from "./wake-jobs";

interface Waiting {
  kind: StepKind;
  state: StepState;
  keys: string[] | null;
  namesKey: boolean;
  hasTimeout: boolean;
}

/** JSON text, or null for a sleep's. */
function resultOf(
  { kind, keys, namesKey, hasTimeout }: Waiting,
  { step, data, key, timedOut }: EndWait,
): string | null {
  const refuse = (message: string): never => {
    throw new SignalboxError("invalid", message);
  };
  if (kind !== "receive" && (data ?? key ?? timedOut) !== undefined)
    refuse(`The step "${step}" waits for no message, so it takes no data, key or timedOut.`);
  if (kind !== "receive") return null;
  if (timedOut && !hasTimeout)
    refuse(`timedOut: the step "${step}" has no timeout, so its handler does not expect one`);
  if (timedOut)
    return (data ?? key) === undefined
      ? '{"timedOut":true}'
      : refuse("timedOut: cannot go with data or a key");
  const chosen = key ?? keys?.[0] ?? "";
  if (!keys?.includes(chosen)) refuse(`key: the step "${step}" does not wait for "${chosen}"`);
  return `{${namesKey ? `"key":${JSON.stringify(chosen)},` : ""}"data":${checkMessage(chosen, data)}}`;
}

/** Ends a sleep, answers a wait for a message, or makes a step's retry due. Call it in a transaction. */
export async function endWait(tx: Queryable, id: string, request: EndWait, actor: string): Promise<Waiting> {
  const { step } = request;
  const named = tx`job_id = ${id}::bigint and name = ${step}::text`;
  const [found] = await byIndex(
    tx,
    tx<Waiting[]>`
    select kind, state, keys, names_key as "namesKey", due_at is not null as "hasTimeout" from signalbox.step where ${named} for update`,
  );
  if (!found) {
    await readState(tx, id);
    throw new SignalboxError("not_found", `Job ${id} has no step "${step}".`);
  }
  if (found.state !== "waiting" && found.state !== "retrying")
    throw new SignalboxError("conflict", `The step "${step}" is ${found.state}, and no longer waits.`);
  if (found.kind === "job")
    throw new SignalboxError(
      "conflict",
      `The step "${step}" waits for a child job. Kill or cancel that job to end it.`,
    );

  const result = resultOf(found, request);
  if (found.state === "retrying") await tx`update signalbox.step set due_at = now() where ${named}`;
  else {
    await tx`
      update signalbox.step set state = 'completed', result = ${result}::text, finished_at = now(), ended_by = ${actor}::text
      where ${named}`;
    await tx`select signalbox.drop_wait(${id}::bigint, ${step}::text)`;
  }
  await wakeJobs(tx, [id]);
  return found;
}
