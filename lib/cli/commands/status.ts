import type { Api } from "../../api";
import { features } from "../../features";
import { detectIfUnwatched, findingLines, type Detected, type Unrecorded } from "../../features/findings";
import type { Finding } from "../../features/findings/model/api";
import { nodeTable } from "../../features/nodes";
import type { NodeView } from "../../features/nodes/model/nodes";
import { queueTable } from "../../features/queues";
import type { QueueView } from "../../features/queues/model/queues";
import type { EngineState } from "../../model/api/engine-state";
import type { Signed } from "../../model/api/signature";
import { counted } from "../../model/text/words";
import { readRedactor } from "../../server/redaction/read-redactor";
import { engineStateLines } from "../toolkit/engine-state-lines";
import type { CommandContext } from "../toolkit/local-api";

/** Apart from 1, which says that the command itself failed. */
const CRITICAL_EXIT_CODE = 2;
const MOST_LEFTOVERS = 20;

type Context = CommandContext<Signed<Api[keyof Api]>[]>;

interface Status extends EngineState {
  status: "ok" | Finding["severity"];
  /** Whether a node or a console is running the detectors. If none is, the command has run them itself. */
  watched: boolean;
  findings: (Finding | Unrecorded)[];
  /** The latest closed findings whose jobs or deliveries are still failed, killed or held. */
  leftovers: Finding[];
  nodes: NodeView[];
  queues: QueueView[];
}

function isCritical({ severity }: Detected): boolean {
  return severity === "critical";
}

function statusLines({ status, watched, findings, leftovers, nodes, queues, ...state }: Status): string[] {
  const live = nodes.filter((node) => node.state !== "lost").length;
  const left = leftovers.length > 0 ? `, ${leftovers.length} closed with work left undone` : "";
  return [
    `${status.toUpperCase()}: ${counted(findings.length, "open finding")}${left}, ${counted(live, "node")} up`,
    ...engineStateLines(state),
    ...(watched ? [] : ["No node or console is watching, so this is from one look by this command."]),
    ...[...findings, ...leftovers].flatMap((finding) => ["", ...findingLines(finding)]),
    ...(nodes.length > 0 ? ["", ...nodeTable(nodes)] : []),
    ...(queues.length > 0 ? ["", ...queueTable(queues)] : []),
  ];
}

async function readFindings(api: Context): Promise<Pick<Status, "watched" | "findings">> {
  const [{ items: stored }, seen] = await Promise.all([
    api.all("GET /findings"),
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

export async function status(api: Context): Promise<void> {
  const [{ watched, findings }, { items: nodes }, { items: queues }, { environment, held, unwritable }] =
    await Promise.all([
      readFindings(api),
      api.all("GET /nodes"),
      api.all("GET /queues"),
      api.call("GET /engine"),
    ]);
  // After the open ones, so that one which closes meanwhile is not missed by both reads.
  const { items: leftovers } = await api.call("GET /findings", {
    query: { leftovers: true, limit: MOST_LEFTOVERS },
  });
  const critical = findings.some(isCritical) || held !== null || unwritable !== null;
  const status = critical ? "critical" : findings.length + leftovers.length > 0 ? "warning" : "ok";
  api.printReply<Status>(
    { status, environment, held, unwritable, watched, findings, leftovers, nodes, queues },
    statusLines,
  );
  if (critical) process.exitCode = CRITICAL_EXIT_CODE;
}
