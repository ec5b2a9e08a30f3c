import { features } from "../../features";
import { detectIfUnwatched, type Detected } from "../../features/findings";
import type { Finding } from "../../features/findings/model/api";
import type { NodeView } from "../../features/nodes/model/nodes";
import type { QueueView } from "../../features/queues/model/queues";
import type { EngineState } from "../../model/api/engine-state";
import { counted } from "../../model/words";
import { readRedactor } from "../../server/redaction/read-redactor";
import { engineStateLines } from "../engine-state-lines";
import { findingLines, type Unrecorded } from "../finding-lines";
import { withApi, type ApiFlags, type LocalApi } from "../local-api";
import { printReply } from "../print";
import { queueTable } from "./list-controls";
import { nodeTable } from "./nodes";

/** Apart from 1, which says that the command itself failed. */
const CRITICAL_EXIT_CODE = 2;

interface Status extends EngineState {
  status: "ok" | Finding["severity"];
  /** Whether a node or a console is running the detectors. If none is, the command has run them itself. */
  watched: boolean;
  findings: (Finding | Unrecorded)[];
  nodes: NodeView[];
  queues: QueueView[];
}

function isCritical({ severity }: Detected): boolean {
  return severity === "critical";
}

function statusLines({ status, watched, findings, nodes, queues, ...state }: Status): string[] {
  const live = nodes.filter((node) => node.state !== "lost").length;
  return [
    `${status.toUpperCase()}: ${counted(findings.length, "open finding")}, ${counted(live, "node")} up`,
    ...engineStateLines(state),
    ...(watched ? [] : ["No node or console is watching, so this is from one look by this command."]),
    ...findings.flatMap((finding) => ["", ...findingLines(finding)]),
    ...(nodes.length > 0 ? ["", ...nodeTable(nodes)] : []),
    ...(queues.length > 0 ? ["", ...queueTable(queues)] : []),
  ];
}

async function readFindings(api: LocalApi): Promise<Pick<Status, "watched" | "findings">> {
  const [stored, seen] = await Promise.all([
    api.all<Finding>("GET /findings"),
    detectIfUnwatched(api.sql, features),
  ]);
  if (!seen) return { watched: true, findings: stored };

  const redactor = await readRedactor(api.sql);
  const detections = JSON.parse(redactor.reply(JSON.stringify(seen))) as Detected[];
  const findings = detections.map((detection) => {
    const recorded = stored.find(({ cause }) => cause === detection.cause);
    return recorded ? { ...recorded, ...detection } : { id: null, ...detection };
  });
  return { watched: false, findings: findings.sort((a, b) => Number(isCritical(b)) - Number(isCritical(a))) };
}

export function status(flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const [{ watched, findings }, nodes, queues, state] = await Promise.all([
      readFindings(api),
      api.all<NodeView>("GET /nodes"),
      api.all<QueueView>("GET /queues"),
      api.call<EngineState>("GET /engine/state"),
    ]);
    const critical = findings.some(isCritical) || state.held !== null || state.unwritable !== null;
    const worst = critical ? "critical" : findings.length > 0 ? "warning" : "ok";
    printReply<Status>(flags, { status: worst, ...state, watched, findings, nodes, queues }, statusLines);
    if (critical) process.exitCode = CRITICAL_EXIT_CODE;
  });
}
