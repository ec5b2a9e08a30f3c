import { shownState, type NodeView } from "../../model/api/nodes";
import { withApi, type ApiFlags } from "../local-api";
import { printReply, since, table } from "../print";

function nodeRow(node: NodeView): (string | number)[] {
  const { name, host, codeVersion, startedAt, lostAt, workers, queueLength, totalJobs } = node;
  return [
    name,
    lostAt ? `lost ${since(lostAt)} ago` : shownState(node),
    host,
    codeVersion,
    lostAt ? "-" : since(startedAt),
    lostAt ? "-" : `${workers.filter((worker) => worker.state === "busy").length} of ${workers.length}`,
    queueLength,
    totalJobs,
  ];
}

export function nodeTable(nodes: readonly NodeView[]): string[] {
  return table([
    ["NODE", "STATE", "HOST", "CODE", "UP", "BUSY WORKERS", "WAITING", "JOBS RUN"],
    ...nodes.map(nodeRow),
  ]);
}

function busyTable(nodes: readonly NodeView[]): string[] {
  const rows = nodes.flatMap((node) =>
    node.workers.flatMap(({ name, job, prefetched }) =>
      job ? [[node.name, name, job.id, job.name, since(job.startedAt), prefetched]] : [],
    ),
  );
  return rows.length ? ["", ...table([["NODE", "WORKER", "JOB", "NAME", "FOR", "BEHIND IT"], ...rows])] : [];
}

export function list(flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const items = await api.all<NodeView>("GET /nodes");
    printReply(flags, { items, nextCursor: null }, () => [...nodeTable(items), ...busyTable(items)]);
  });
}

export function control(action: string, name: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    printReply(
      flags,
      await api.call<NodeView>(`POST /nodes/:name/${action}`, { params: { name } }),
      (node) => [`Told node ${name} to ${action}. It is ${shownState(node)}.`],
    );
  });
}
