import { transaction, type Queryable } from "../../../db/connection";
import { takeLock } from "../../../db/locks";
import { nameParamsSchema, pageOf } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { didYouMean } from "../../model/text/suggest";
import { writeAudit, type AuditNote } from "../../server/audit/write-audit";
import { route, type Audit } from "../../server/route";
import { arrivalSchema, drillResultSchema, drillSchema, type DrillView } from "../model";
import type { Drill, DrillContext, Outside, StatusContext } from "./drill";
import { DRILLS } from "./drills";

function drillNamed(name: string): Drill {
  const drill = DRILLS.find((each) => each.name === name);
  if (drill) return drill;
  const known = DRILLS.map((each) => each.name);
  throw new SignalboxError("not_found", `There is no drill named "${name}".${didYouMean(name, known)}`);
}

async function describe(drill: Drill, context: StatusContext): Promise<DrillView> {
  const { name, title, summary, watch, cure, view, mend } = drill;
  const status = await drill.status(context);
  return { name, title, summary, watch, cure, view, status, mend: mend?.label ?? null };
}

function auditOf({ name }: Drill, actor: string): Audit {
  const write = (tx: Queryable, note?: AuditNote): Promise<void> =>
    writeAudit(tx, { action: "drill.start", ...note, actor, detail: { ...note?.detail, drill: name } });
  return Object.assign(write, { skip: () => {} });
}

async function start(drill: Drill, context: DrillContext): Promise<void> {
  await takeLock(context.sql, "drill");
  const status = await drill.status(context);
  if (status !== null) throw new SignalboxError("conflict", `“${drill.title}” is under way: ${status}.`);
  await drill.start(context);
}

async function mend(drill: Drill, context: DrillContext): Promise<void> {
  if (!drill.mend)
    throw new SignalboxError("conflict", `“${drill.title}” has nothing to mend. ${drill.cure}`);
  await drill.mend.run(context);
}

/** Served by the demo alone. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- callers' types are derived from it
export function drillRoutes(outside: Outside) {
  const actions = (["start", "mend"] as const).map((verb) =>
    route({
      method: "POST",
      path: `/drills/:name/${verb}`,
      summary: `Tell a drill of the demo to ${verb}`,
      role: "operator",
      audit: `drill.${verb}`,
      params: nameParamsSchema,
      reply: drillResultSchema,
      handle: ({ sql, params, actor, audit }) =>
        transaction(sql, async (tx) => {
          const drill = drillNamed(params.name);
          const changes: string[] = [];
          const tell = (sentence: string): void => void changes.push(sentence);
          const context = { ...outside, sql: tx, actor, audit: auditOf(drill, actor), tell };
          await { start, mend }[verb](drill, context);
          await audit(tx);
          return { ...(await describe(drill, context)), changes };
        }),
    }),
  );

  return [
    route({
      method: "GET",
      path: "/drills",
      summary: "List the demo's drills",
      role: "viewer",
      reply: pageOf(drillSchema),
      async handle({ sql }) {
        const items = await Promise.all(DRILLS.map((drill) => describe(drill, { ...outside, sql })));
        return { items, nextCursor: null };
      },
    }),
    route({
      method: "GET",
      path: "/drills/arrivals",
      summary: "List the reports that the demo's receivers got",
      role: "viewer",
      reply: pageOf(arrivalSchema),
      handle: async () => ({ items: outside.inbox.arrivals, nextCursor: null }),
    }),
    ...actions,
  ];
}
