import type { Queryable } from "../../../../db/connection";
import type { MemoryReport } from "../model/memory";

export async function storeMemoryReport(sql: Queryable, nodeId: string, report: MemoryReport): Promise<void> {
  await sql`
    insert into signalbox.node_memory (node_id, report) values (${nodeId}::int8, ${JSON.stringify(report)}::text::json)
    on conflict (node_id) do update set report = excluded.report`;
}

export type NodeReport = MemoryReport & { node: string; release: string };

/** Of the live nodes. */
export async function readMemoryReports(sql: Queryable): Promise<NodeReport[]> {
  const rows = await sql<{ node: string; release: string; report: MemoryReport }[]>`
    select n.name as node, coalesce(n.release, n.code_version) as release, report
    from signalbox.node_memory join signalbox.node n on n.id = node_id where n.lease_until > now()`;
  return rows.map(({ report, ...node }) => ({ ...node, ...report }));
}

export async function pruneMemoryReports(sql: Queryable): Promise<void> {
  await sql`delete from signalbox.node_memory where node_id not in (select id from signalbox.node)`;
}
