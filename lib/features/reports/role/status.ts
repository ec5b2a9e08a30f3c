import type { Queryable } from "../../../../db/connection";
import type { SavedStatus } from "../model/api";
import { NO_NODE, NO_SETTING } from "../model/role";
import { SAVED_TASK } from "../model/tasks";
import type { RoleStatus } from "./inspect-role";

/** A console does not know the role's URL, so the nodes store what they find. */
export async function storeRoleStatus(sql: Queryable, { role, problem }: RoleStatus): Promise<void> {
  await sql`
    insert into signalbox.report_role as stored (id, role, problem)
    select true, ${role}::text, ${problem}::text
    except select id, role, problem from signalbox.report_role
    on conflict (id) do update set role = excluded.role, problem = excluded.problem`;
}

/** The tasks that live nodes have. It is undefined if no node is live. */
export async function readLiveTasks(sql: Queryable): Promise<Set<string> | undefined> {
  const nodes = await sql<{ tasks: string[] }[]>`
    select distinct declares -> 'tasks' as tasks from signalbox.node where lease_until > now() and state <> 'lost'`;
  return nodes.length > 0 ? new Set(nodes.flatMap(({ tasks }) => tasks)) : undefined;
}

export async function readSavedStatus(sql: Queryable): Promise<SavedStatus> {
  const [live, [stored]] = await Promise.all([
    readLiveTasks(sql),
    sql<RoleStatus[]>`select role, problem from signalbox.report_role`,
  ]);
  if (!live) return { on: false, role: null, reason: NO_NODE };
  if (!live.has(SAVED_TASK)) return { on: false, role: null, reason: NO_SETTING };
  const { role = null, problem = null } = stored ?? {};
  return { on: problem === null, role, reason: problem };
}
