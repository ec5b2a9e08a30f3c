import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { deleteRows } from "../../features/subscriptions";

// The Monday drill notes its reports as it wrote them. One that differs from its note has become an operator's.

export const BRANCH_REPORT = "Weekly report for branch ";

/** The spread is left out, since setting it is the drill's cure. */
function notesOf(sql: Queryable): postgres.Fragment {
  return sql`
    select id, name, md5(row(name, cron, timezone, task, params, destination, secret_changed_at, secret_env, catch_up,
      skip_overlap, deadline_ms, paused_at is null)::text) as digest
    from signalbox.subscription where starts_with(name, ${sql.unsafe(`'${BRANCH_REPORT}'`)}) and not declared`;
}

/** An earlier release took no notes, so what it left counts as unedited. */
async function readReports(tx: Queryable): Promise<{ id: string; name: string; edited: boolean }[]> {
  await tx`create table if not exists public.demo_report as ${notesOf(tx)}`;
  return tx`
    select id, name, noted.digest is distinct from present.digest as edited
    from (${notesOf(tx)}) present left join public.demo_report noted using (id, name)`;
}

export async function readEditedNames(tx: Queryable): Promise<Set<string>> {
  return new Set((await readReports(tx)).flatMap(({ name, edited }) => (edited ? name : [])));
}

export async function noteReports(tx: Queryable, except: ReadonlySet<string>): Promise<void> {
  await tx`delete from public.demo_report`;
  await tx`insert into public.demo_report ${notesOf(tx)} and name not in (select unnest(${[...except]}::text[]))`;
}

/** Returns how many it deleted. */
export async function deleteUnedited(tx: Queryable): Promise<number> {
  const ids = (await readReports(tx)).flatMap(({ id, edited }) => (edited ? [] : id));
  await deleteRows(tx, ids);
  await tx`delete from public.demo_report`;
  return ids.length;
}
