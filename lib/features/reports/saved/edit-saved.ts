import { isDeepStrictEqual } from "node:util";
import type { Queryable } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import { pick } from "../../../model/pick";
import { changeBetween } from "../../../server/audit/write-audit";
import type { Call } from "../../../server/route";
import { getReport } from "../list-reports";
import type { Content, ReportDetail, ReportEdit } from "../model/api";
import { previewDraft } from "../preview/preview-rows";
import { findSaved, selectVersions, type Saved } from "./read-saved";
import { describeUsers, misfitOf, readUsers } from "./users";
import { addVersion, asWriter, isTaskName } from "./write-saved";

type Caller = Pick<Call, "sql" | "actor" | "audit" | "signal">;

const contentOf = (saved: Content): Content => pick(saved, ["name", "description", "sql", "params"]);

export async function getSaved(sql: Queryable, name: string): Promise<Saved> {
  const saved = await findSaved(sql, name);
  if (saved) return saved;
  await getReport(sql, name);
  throw new SignalboxError("conflict", `"${name}" is in the config, and is changed there.`);
}

async function refuseTakenName(sql: Queryable, name: string): Promise<void> {
  const holder = (await findSaved(sql, name))
    ? "a saved report"
    : (await isTaskName(sql, name)) && "a task or report of the config";
  if (holder) throw new SignalboxError("conflict", `name: ${holder} is already named "${name}"`);
}

/** PostgreSQL judges the SQL, in a worker. No lock is held meanwhile. */
async function trySql({ sql, signal }: Caller, content: Content): Promise<void> {
  await previewDraft(sql, { draft: pick(content, ["sql", "params"]), trial: true, limit: 1 }, signal);
}

export async function createReport(call: Caller, content: Content): Promise<ReportDetail> {
  await refuseTakenName(call.sql, content.name);
  await trySql(call, content);
  return asWriter(call.sql, async (tx) => {
    await refuseTakenName(tx, content.name);
    await addVersion(tx, undefined, content, call);
    await call.audit(tx, { target: content.name, after: content });
    return getReport(tx, content.name);
  });
}

function refuseStale({ version, saved }: Saved, startedFrom: number): void {
  if (version === startedFrom) return;
  const message = `version: ${saved.by} has saved version ${version}, and this edit starts from version ${startedFrom}`;
  throw new SignalboxError("conflict", message, { details: { current: { version } } });
}

async function refuseMisfits(tx: Queryable, stored: Saved, { params }: Content): Promise<void> {
  if (isDeepStrictEqual(params, stored.params)) return;
  const users = await readUsers(tx, stored.name);
  // A data-driven one would pass over a column that has lost its parameter, and send each recipient every row.
  const dropped = stored.params.find(({ name }) => !params.some((param) => param.name === name));
  const why = (user: (typeof users)[number]): string | undefined =>
    (misfitOf(user, stored.params) ? undefined : misfitOf(user, params)) ??
    (dropped && user.isDataDriven && user.params !== null
      ? `its rows may set :${dropped.name}, which would filter nothing`
      : undefined);
  const misfits = users.filter(why);
  const [first] = misfits;
  if (!first) return;
  const message = `params: ${describeUsers(misfits)} would no longer fit${first.name === null ? "" : `: ${why(first)}`}`;
  throw new SignalboxError("conflict", message, { details: { forceable: true } });
}

export async function editReport(
  call: Caller,
  name: string,
  edit: ReportEdit,
  note?: string,
): Promise<ReportDetail> {
  const { version, force, ...given } = edit;
  const before = await getSaved(call.sql, name);
  const changes = Object.entries(given).filter(([, value]) => value !== undefined);
  const content: Content = { ...contentOf(before), ...Object.fromEntries(changes) };
  if (isDeepStrictEqual(content, contentOf(before))) {
    call.audit.skip();
    return getReport(call.sql, name);
  }
  refuseStale(before, version);
  if (content.sql !== before.sql || !isDeepStrictEqual(content.params, before.params))
    await trySql(call, content);

  return asWriter(call.sql, async (tx) => {
    const [stored] = await selectVersions(
      tx,
      tx`where r.id = ${before.id}::bigint and v.version = r.version`,
    );
    if (!stored) throw new SignalboxError("conflict", `"${name}" has been deleted meanwhile.`);
    refuseStale(stored, version);
    if (content.name !== stored.name) await refuseTakenName(tx, content.name);
    if (!force) await refuseMisfits(tx, stored, content);
    await addVersion(tx, stored, content, { actor: call.actor, note });
    const detail = { version: version + 1, ...(note && { message: note }), ...(force && { force }) };
    await call.audit(tx, { target: content.name, detail, ...changeBetween(contentOf(stored), content) });
    return getReport(tx, content.name);
  });
}

/** Saves an earlier version as the newest. The name stays. */
export async function restoreVersion(
  call: Caller,
  name: string,
  { from, ...edit }: Pick<ReportEdit, "version" | "force"> & { from: number },
): Promise<ReportDetail> {
  const { sql } = call;
  const { id } = await getSaved(sql, name);
  const [old] = await selectVersions(sql, sql`where r.id = ${id}::bigint and v.version = ${from}::integer`);
  if (!old) throw new SignalboxError("not_found", `"${name}" has no version ${from}.`);
  return editReport(call, name, { ...contentOf(old), name, ...edit }, `Restored version ${from}`);
}

/** Its versions go with it. The audit log keeps the last. */
export function deleteReport({ sql, audit }: Caller, name: string): Promise<void> {
  return asWriter(sql, async (tx) => {
    const stored = await getSaved(tx, name);
    const users = await readUsers(tx, name);
    if (users.length > 0)
      throw new SignalboxError(
        "conflict",
        `"${name}" is used by ${describeUsers(users)}. Change or delete ${users.length === 1 ? "that" : "those"} first.`,
      );
    await tx`delete from signalbox.report_version where report_id = ${stored.id}::bigint`;
    await tx`delete from signalbox.saved_report where id = ${stored.id}::bigint`;
    await audit(tx, { before: contentOf(stored) });
  });
}
