import type postgres from "postgres";
import { transaction } from "../../../db/connection";
import { attachmentHeader } from "../../destinations/filenames";
import { idParamsSchema, pageOf } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { route, type Call } from "../../server/route";
import { oneWithLeftovers } from "./leftovers/read-leftovers";
import { listFindings } from "./list-findings";
import {
  applyRemedySchema,
  findingQuerySchema,
  findingSchema,
  muteSchema,
  remedyParamsSchema,
  remedyResultSchema,
  type Finding,
} from "./model/api";
import { applyRemedy } from "./remedies/apply-remedy";
import { readPostMortem } from "./report/read-post-mortem";
import { writeReport } from "./report/write-report";
import { readFinding, type StoredFinding } from "./stored-finding";

function changeFinding(
  { sql, params, audit, features }: Pick<Call<{ id: string }>, "sql" | "params" | "audit" | "features">,
  change: (tx: postgres.TransactionSql, finding: StoredFinding) => Promise<unknown>,
): Promise<Finding> {
  return transaction(sql, async (tx) => {
    const before = await readFinding(tx, params.id);
    await change(tx, before);
    const after = await oneWithLeftovers(tx, features, await readFinding(tx, params.id));
    await audit(tx, {
      detail: { kind: after.kind, subject: after.subject.name, mutedUntil: after.mutedUntil },
    });
    return after;
  });
}

const onFinding = { method: "POST", role: "operator", params: idParamsSchema, reply: findingSchema } as const;

export const routes = [
  route({
    method: "GET",
    path: "/findings",
    summary: "List the open findings, or past ones",
    description: "Open ones are listed with the most severe first.",
    role: "viewer",
    query: findingQuerySchema,
    reply: pageOf(findingSchema),
    handle: ({ sql, query, features }) => listFindings(sql, query, features),
  }),
  route({
    method: "GET",
    path: "/findings/:id",
    summary: "Get a finding, open or closed",
    description:
      "`release` is the one that it opened under. `leftovers` is null unless it has left work undone.",
    role: "viewer",
    params: idParamsSchema,
    reply: findingSchema,
    handle: async ({ sql, params, features }) =>
      oneWithLeftovers(sql, features, await readFinding(sql, params.id)),
  }),
  route({
    method: "GET",
    path: "/findings/:id/report",
    summary: "Export a finding's post-mortem as Markdown",
    produces: "text/markdown",
    role: "viewer",
    params: idParamsSchema,
    async handle({ sql, params: { id }, features }) {
      const headers = {
        "content-type": "text/markdown; charset=utf-8",
        "content-disposition": attachmentHeader(`finding-${id}.md`),
      };
      return new Response(writeReport(await readPostMortem(sql, features, id)), { headers });
    },
  }),
  route({
    ...onFinding,
    path: "/findings/:id/acknowledge",
    summary: "Say that someone is dealing with a finding",
    audit: "finding.acknowledge",
    handle: (call) =>
      changeFinding(call, (tx, { id, closedAt }) => {
        if (closedAt) throw new SignalboxError("conflict", `Finding ${id} has closed: its cause is gone.`);
        return tx`
          update signalbox.finding set acknowledged_by = ${call.actor}, acknowledged_at = now() where id = ${id}::int8`;
      }),
  }),
  route({
    ...onFinding,
    path: "/findings/:id/mute",
    summary: "Mute a finding's cause for a time",
    audit: "finding.mute",
    body: muteSchema,
    handle: (call) =>
      changeFinding(
        call,
        (tx, { cause }) => tx`
          insert into signalbox.finding_mute (cause, until, muted_by)
          values (${cause}, now() + ${call.body.for}::float8 * interval '1 ms', ${call.actor})
          on conflict (cause) do update set until = excluded.until, muted_by = excluded.muted_by`,
      ),
  }),
  route({
    ...onFinding,
    path: "/findings/:id/unmute",
    summary: "End the mute of a finding's cause",
    audit: "finding.unmute",
    // The next pass removes it and tells the listeners, as for any mute that has run out.
    handle: (call) =>
      changeFinding(
        call,
        (tx, { cause }) => tx`update signalbox.finding_mute set until = now() where cause = ${cause}`,
      ),
  }),
  route({
    ...onFinding,
    path: "/findings/:id/remedies/:remedy",
    summary: "Preview or apply a finding's remedy",
    description:
      "The reply is 409 for a remedy that is only advice, and for a closed finding unless the remedy is for its " +
      "leftovers.",
    audit: "finding.remedy",
    params: remedyParamsSchema,
    body: applyRemedySchema,
    reply: remedyResultSchema,
    handle({ sql, features, params: { id, remedy }, body, actor, audit }) {
      audit.skip();
      return applyRemedy({ sql, features, actor }, { findingId: id, remedyId: remedy, ...body });
    },
  }),
];
