import * as z from "zod";
import type { Queryable } from "../../../db/connection";
import { SignalboxError } from "../../model/errors";
import { WriteError } from "../../model/sync";
import { restoreRedacted } from "../../server/redaction/restore";
import { route } from "../../server/route";
import { didYouMeanTable } from "../rules";
import { consoleService } from "./console";
import { getSemaphores } from "./get-semaphores";
import { semaphoresSchema, writtenSchema } from "./model/api";
import { recordWriteSchema, tableSchema } from "./model/write";

/** It says the same of a table that does not exist, so a token shows nothing of the rest of the database. */
async function noSyncRule(sql: Queryable, table: string): Promise<SignalboxError> {
  const watched = sql`select distinct definition ->> 'table' from signalbox.rule where definition ->> 'when' <> 'async'`;
  const hint = await didYouMeanTable(sql, table, watched);
  return new SignalboxError("not_found", `There is no table ${table} with a sync rule.${hint}`);
}

function refusal({ code, message, id, rule, status }: WriteError): Response {
  const headers = code === "unavailable" ? { "retry-after": "1" } : undefined;
  return Response.json({ error: { code, message, id, rule } }, { status, headers });
}

export const routes = [
  route({
    method: "POST",
    path: "/records/:table",
    summary: "Write a record through its table's sync rules",
    description:
      "The table is written as in SQL, and must have a sync rule. An error also carries `id` and `rule`, and " +
      "may have the code `rejected` (422), `killed` (409) or `unknown` (504). After `unknown` the write may " +
      "still commit.",
    role: "operator",
    audit: "record.write",
    params: z.object({ table: tableSchema }),
    body: recordWriteSchema,
    reply: writtenSchema,
    async handle({ sql, context, params: { table }, body, signal, audit }) {
      // The audit row goes in with the request: one written afterwards could fail a write that has committed.
      audit.skip();
      // A record that was read from a reply has markers for its secrets. With nothing to restore from, this refuses one.
      if (body.op === "update") await restoreRedacted(sql, JSON.stringify(body.values), undefined, "values");
      const record = (tx: Queryable, id: string): Promise<void> =>
        audit(tx, { detail: { op: body.op, actor: body.actor, jobId: id } });
      try {
        const written = await context.service(consoleService).write({ ...body, table }, { signal, record });
        if (written) return written;
      } catch (error) {
        if (error instanceof WriteError) return refusal(error);
        throw error;
      }
      throw await noSyncRule(sql, table);
    },
  }),
  route({
    method: "GET",
    path: "/transactions/semaphores",
    summary: "Read the use of the semaphores of sync rules",
    description: "The figures are for all nodes together.",
    role: "viewer",
    reply: semaphoresSchema,
    handle: ({ sql }) => getSemaphores(sql),
  }),
];
