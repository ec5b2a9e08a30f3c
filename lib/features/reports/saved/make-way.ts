import type { Queryable } from "../../../../db/connection";
import { LIMITS } from "../../../model/limits";
import { writeAudit } from "../../../server/audit/write-audit";
import { findSaved, selectVersions, type Saved } from "./read-saved";
import { addVersion, asWriter, isTaskName } from "./write-saved";

/** The saved reports that have one of these names, or that of a task in the catalogue. */
export function readShadowed(sql: Queryable, tasks: readonly string[]): Promise<Saved[]> {
  const published = sql`select name from signalbox.catalogue where kind = 'task'`;
  return selectVersions(
    sql,
    sql`where v.version = r.version and (r.name = any (${tasks}::text[]) or r.name in (${published}))`,
  );
}

export async function freeName(sql: Queryable, name: string, tasks: readonly string[]): Promise<string> {
  const stem = [...name].slice(0, LIMITS.nameLength / 2 - 10).join("");
  for (let count = 1; ; count++) {
    const free = `${stem} (saved${count > 1 ? ` ${count}` : ""})`;
    if (!tasks.includes(free) && !(await findSaved(sql, free)) && !(await isTaskName(sql, free))) return free;
  }
}

/**
 * Renames each saved report whose name a deploy gives to a task. Its subscriptions keep their SQL, and the deploy goes
 * ahead: neither an analyst nor a developer can break the other's work by a choice of name.
 */
export async function makeWayForTasks(sql: Queryable, tasks: readonly string[]): Promise<void> {
  if ((await readShadowed(sql, tasks)).length === 0) return;
  await asWriter(sql, async (tx) => {
    for (const stored of await readShadowed(tx, tasks)) {
      const name = await freeName(tx, stored.name, tasks);
      const note = `Renamed, since a deploy added a task named "${stored.name}"`;
      await addVersion(tx, stored, { ...stored, name }, { actor: "config", note });
      const change = { before: { name: stored.name }, after: { name } };
      await writeAudit(tx, {
        actor: "config",
        action: "report.update",
        target: name,
        detail: { message: note },
        ...change,
      });
    }
  });
}
