import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { SignalboxError } from "../../../model/errors";
import type { Profile, ProfileAnswer } from "../../../model/jobs/profile";
import { poll } from "../../../runtime/poll";
import { readState } from "../reads/job-state";
import { lostWithNode, readHolder } from "./commands";

/** Beyond the profile's own length. A node may wait 10 s for its worker at each end. */
const ANSWER_MS = 24_000;

export async function answerProfile(sql: Queryable, requestId: string, answer: ProfileAnswer): Promise<void> {
  await sql`
    update signalbox.stack_request set answered_at = now(), profile = ${JSON.stringify(answer)}::text::json
    where id = ${requestId}::bigint and answered_at is null`;
}

/** Undefined while the node lives and has not answered. */
async function readAnswer(sql: Queryable, requestId: string): Promise<ProfileAnswer | "lost" | undefined> {
  const [row] = await sql<{ profile: ProfileAnswer | null; alive: boolean | null }[]>`
    select r.profile, n.lease_until > now() as alive
    from signalbox.stack_request r left join signalbox.node n on n.id = r.node_id
    where r.id = ${requestId}::bigint`;
  return row?.profile ?? (row && !row.alive ? "lost" : undefined);
}

/** A CPU profile of a job on any node. Call it on a pool: the node cannot see a request inside a transaction. */
export async function requestProfile(sql: Queryable, id: string, forMs: number): Promise<Profile> {
  async function notRunning(): Promise<SignalboxError> {
    const state = await readState(sql, id);
    // The node knows of an attempt's end before the database does.
    const why = state === "running" ? "its attempt has just ended" : `it is ${state}`;
    return new SignalboxError("conflict", `Job ${id} is not running, so it cannot be profiled: ${why}.`);
  }

  const holder = await readHolder(sql, id);
  if (!holder) throw await notRunning();
  const [request] = await sql<[{ id: string }]>`
    insert into signalbox.stack_request (job_id, node_id, profile_ms)
    values (${id}::bigint, ${holder.nodeId}::bigint, ${forMs}) returning id`;
  await notify(sql, "commands");
  const answer = await poll(forMs + ANSWER_MS, () => readAnswer(sql, request.id));
  await sql`delete from signalbox.stack_request where id = ${request.id}::bigint`;

  if (answer === "lost") throw lostWithNode(id, holder.node);
  if (!answer)
    throw new SignalboxError("timeout", `Node ${holder.node} did not answer with a profile of job ${id}.`);
  if ("profile" in answer) return answer.profile;
  if ("fault" in answer)
    throw new SignalboxError("conflict", `Node ${holder.node} could not profile job ${id}: ${answer.fault}`);
  switch (answer.refusal) {
    case "not-running":
      throw await notRunning();
    case "blocked":
      throw new SignalboxError(
        "conflict",
        `Job ${id} cannot be profiled: its worker is inside a blocking native call, such as execSync or pbkdf2Sync. Try again once that has returned, or kill the job.`,
      );
    case "silent":
      throw new SignalboxError(
        "timeout",
        `The worker of job ${id}, on node ${holder.node}, gave no samples.`,
      );
  }
}
