import { countJobs } from "../../../engine/store";
import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { counted } from "../../../model/text/words";
import type { Detector, Observation, Pass } from "../../findings";
import { declaresLane, type NodeRow } from "../read-nodes";
import { allNodes, liveNodes } from "./seen-nodes";
import { waitingEvidence, waitingSentence } from "./waiting-evidence";
import { countWaiting, waitingLanes } from "./waiting-lanes";

const causeOf = ({ name }: NodeRow): string => `node-lost:${name}`;

/** Lost nodes that no later start stands in for. A start replaces one node, and for good, even if it then stops. */
function unreplaced(pass: Pass, nodes: readonly NodeRow[]): NodeRow[] {
  const lost = nodes.filter(({ state }) => state === "lost");
  const earlier = Object.entries(pass.recall<Record<string, string>>("replaced") ?? {});
  const replaced = Object.fromEntries(earlier.filter(([id]) => lost.some((node) => node.id === id)));
  const later = (node: NodeRow): NodeRow[] => nodes.slice(nodes.indexOf(node) + 1);

  for (const node of lost) {
    const namesake = later(node).find(({ name }) => name === node.name);
    if (namesake) replaced[node.id] ??= namesake.id;
  }
  for (const node of lost.filter(({ id }) => !replaced[id])) {
    const lastHeard = node.leaseUntil.getTime() - pass.settings.engine.lease;
    const newcomer = later(node).find(
      ({ id, state, startedAt, declares }) =>
        state !== "lost" &&
        startedAt.getTime() > lastHeard &&
        !Object.values(replaced).includes(id) &&
        Object.keys(node.declares.queues).every((queue) => Object.hasOwn(declares.queues, queue)),
    );
    if (newcomer) replaced[node.id] = newcomer.id;
  }
  pass.remember("replaced", replaced);
  const isDismissed = ({ dismissedUntil, leaseUntil }: NodeRow): boolean =>
    dismissedUntil !== null && dismissedUntil >= leaseUntil;
  return lost.filter((node) => !replaced[node.id] && !isDismissed(node));
}

async function observe(pass: Pass, node: NodeRow): Promise<Observation> {
  const { name, host, pid } = node;
  const live = await pass.once(liveNodes);
  const lanes = (await pass.once(waitingLanes)).filter(
    (lane) => lane.pool === undefined && (live.length === 0 || declaresLane(node, lane)),
  );
  const waiting = await countWaiting(pass, lanes);
  const held = await countJobs(pass.sql, { state: "live", nodeId: node.id });
  const lastHeard = node.leaseUntil.getTime() - pass.settings.engine.lease;
  const others = live.length
    ? `${counted(live.length, "other node")} ${live.length === 1 ? "is" : "are"} running.`
    : "No other node is running, so no job will start.";
  const rescue = held ? ` It holds ${counted(held, "job")} for another node to rescue.` : "";
  const { facts, links } = waitingEvidence(waiting, lanes);
  return {
    cause: causeOf(node),
    severity: live.length === 0 || lanes.length > 0 ? "critical" : "warning",
    subject: { type: "node", name },
    summary: `Node ${name} has been silent for ${formatDuration(pass.now - lastHeard)}, and did not shut down. ${others}${rescue}${waitingSentence(waiting)}`,
    harm: { extent: [Number(live.length === 0), waiting.waiting, pass.now - lastHeard] },
    reach: { since: lastHeard, lostOn: name },
    evidence: {
      facts: [
        { label: "Host", value: host },
        { label: "Process", value: String(pid) },
        { label: "Last heard from", value: new Date(lastHeard).toISOString(), format: "time" },
        { label: "Jobs to rescue", value: held },
        ...facts,
      ],
      links: [{ label: "Workers", href: consoleUrl("/workers") }, ...links],
    },
    remedies: [
      {
        id: "start-node",
        label: "Start it again",
        preview: `Look on ${host} for why process ${pid} ended or lost the database, and run signalbox worker there.`,
      },
      {
        id: "dismiss-node",
        label: "Dismiss the node",
        preview: `Stop expecting node ${name} back. No job is touched.`,
        steps: [{ do: "dismiss-node", node: name }],
      },
    ],
    explains: [{ type: "node", name }, ...lanes.map(({ task }) => ({ type: "task" as const, name: task }))],
  };
}

export const nodeLost: Detector = {
  kind: "node-lost",
  order: 10,
  async detect(pass) {
    // When the database has been away, every lease has ended, and the nodes are about to renew them.
    const lost = unreplaced(pass, await pass.once(allNodes)).filter(
      (node) => pass.settled || pass.openAs(causeOf(node)),
    );
    return Promise.all(lost.map((node) => observe(pass, node)));
  },
};
