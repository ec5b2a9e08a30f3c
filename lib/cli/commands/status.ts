import type { Finding } from "../../model/api/findings";
import type { NodeView } from "../../model/api/nodes";
import type { QueueView } from "../../model/api/queues";
import { findingLines } from "../finding-lines";
import { withApi, type ApiFlags } from "../local-api";
import { counted, printReply } from "../print";
import { queueTable } from "./list-controls";
import { nodeTable } from "./nodes";

/** Apart from 1, which says that the command itself failed. */
const CRITICAL_EXIT_CODE = 2;

interface Status {
  status: "ok" | Finding["severity"];
  findings: Finding[];
  nodes: NodeView[];
  queues: QueueView[];
}

function statusLines({ status, findings, nodes, queues }: Status): string[] {
  const live = nodes.filter((node) => node.state !== "lost").length;
  return [
    `${status.toUpperCase()}: ${counted(findings.length, "open finding")}, ${counted(live, "node")} up`,
    ...findings.flatMap((finding) => ["", ...findingLines(finding)]),
    ...(nodes.length > 0 ? ["", ...nodeTable(nodes)] : []),
    ...(queues.length > 0 ? ["", ...queueTable(queues)] : []),
  ];
}

export function status(flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const [findings, nodes, queues] = await Promise.all([
      api.all<Finding>("GET /findings"),
      api.all<NodeView>("GET /nodes"),
      api.all<QueueView>("GET /queues"),
    ]);
    const critical = findings.some((finding) => finding.severity === "critical");
    const worst = critical ? "critical" : findings.length > 0 ? "warning" : "ok";
    printReply<Status>(flags, { status: worst, findings, nodes, queues }, statusLines);
    if (critical) process.exitCode = CRITICAL_EXIT_CODE;
  });
}
