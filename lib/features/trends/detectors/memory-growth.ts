import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { groupBy, type Some } from "../../../model/group-by";
import { isBuiltInTask } from "../../../model/jobs/built-in";
import { compact } from "../../../model/lists";
import { formatBytes } from "../../../model/text/bytes";
import { sentences } from "../../../model/text/effects";
import { listed } from "../../../model/text/words";
import type { Detector, Observation, Offer, Pass } from "../../findings";
import type { Fact } from "../../findings/model/api";
import { isLeak, outlooksOf, type Outlook } from "../memory/outlook";
import { readMemoryReports } from "../memory/stored-reports";
import { pauseTask, taskHref } from "./shared";

const MIB = 2 ** 20;
/** What the remedy lets a worker grow by: at most this, and so much that it is not replaced after every few jobs. */
const GROWTH_MB = { least: 64, most: 256, jobs: 20 };

type Seen = Outlook & { node: string; release: string };

const causeOf = (task: string): string => `memory-growth:${task}`;

function contain({ task, perJobBytes, freshBytes, limitBytes }: Seen): Offer {
  const usualMb = Math.min(
    GROWTH_MB.most,
    Math.max((limitBytes - freshBytes) / 8, GROWTH_MB.jobs * perJobBytes) / MIB,
  );
  const maxGrowthMb = Math.floor(
    Math.max(GROWTH_MB.least, Math.min(usualMb, (limitBytes - freshBytes) / MIB / 2)),
  );
  return {
    id: "limit-growth",
    label: "Contain the leak",
    preview: `Replace a worker that has run ${task} once it has grown by ${maxGrowthMb} MiB. That is done between jobs, so none is cut short. The leak stays in the code.`,
    steps: [{ do: "change", kind: "task", name: task, patch: { maxGrowthMb } }],
  };
}

function observe(seen: Some<Seen>, { thresholds }: Pass): Observation {
  // A worker that has reached its limit has been replaced, and its successor says when the next will be.
  const latest = groupBy(
    seen.toSorted((a, b) => b.at - a.at),
    ({ node, worker }) => `${node} ${worker}`,
  ).map(([last]) => last);
  const [nearest = seen[0]] = latest.toSorted((a, b) => a.leftMs - b.leftMs);
  const { task, or, perJobBytes, leftMs, isHostFirst, sizeBytes, limitBytes, node, worker, release } =
    nearest;
  const since = Math.min(...seen.map((each) => each.since));
  const nodes = [...new Set(seen.map((each) => each.node))];
  const soon = leftMs < 1000 ? "at any moment" : `in about ${formatDuration(Number(leftMs.toPrecision(2)))}`;
  const end = isHostFirst ? `will use up the memory of ${node}'s host` : "will reach their limit";
  return {
    cause: causeOf(task),
    severity: isHostFirst && leftMs < thresholds.trendWindow ? "critical" : "warning",
    subject: { type: "task", name: task },
    summary: sentences(
      `Workers grow by ${formatBytes(perJobBytes)} with each job of ${task}, and ${end} ${soon}`,
      or.length > 0 && `It may be ${listed(or)} instead, whose jobs have come in step with those`,
    ),
    harm: { extent: [Number(or.length === 0), Math.max(...seen.map((each) => each.sizeBytes))] },
    reach: { since },
    evidence: {
      facts: compact<Fact>([
        { label: "Left by each job", value: perJobBytes, format: "bytes", href: taskHref(task) },
        { label: "Workers that grow", value: latest.length, href: consoleUrl("/workers") },
        { label: `Size of ${worker} on ${node}`, value: sizeBytes, format: "bytes" },
        { label: "It is replaced at", value: Math.round(limitBytes), format: "bytes" },
        { label: "It adds each minute", value: Math.round(nearest.bytesPerMs * 60_000), format: "bytes" },
        isHostFirst && { label: "Memory to spare", value: Math.round(nearest.spareBytes), format: "bytes" },
        { label: "Growing since", value: new Date(since).toISOString(), format: "time" },
        { label: "Release", value: release, format: "code" },
      ]),
      links: [task, ...or].map((name) => ({ label: `Task ${name}`, href: taskHref(name) })),
    },
    remedies: [
      ...(isBuiltInTask(task) ? [] : [contain(nearest), pauseTask(task)]),
      {
        id: "restart-workers",
        label: "Restart the workers",
        preview: `Replace the workers of ${listed(nodes)}, which frees the memory for now. Running jobs get the shutdown grace to finish.`,
        steps: nodes.map((name) => ({ do: "control-node", node: name, action: "restart" })),
      },
      {
        id: "mend-leak",
        label: "Mend the leak",
        preview:
          "Look for what outlives a job: a list, map or cache outside the handler, a listener or timer that it adds, or a native handle that it does not close.",
      },
    ],
  };
}

export const memoryGrowth: Detector = {
  kind: "memory-growth",
  order: 114,
  async detect(pass) {
    const { sql, now, settings, thresholds } = pass;
    const seen = (await readMemoryReports(sql))
      .flatMap(({ growing, node, release }) =>
        outlooksOf(growing, now).map((outlook) => ({ ...outlook, node, release })),
      )
      .filter(({ task, freshBytes, limitBytes }) => {
        const { paused, maxGrowthMb } = settings.tasks.get(task) ?? {};
        const isContained =
          maxGrowthMb && maxGrowthMb * MIB <= Math.max(GROWTH_MB.least * MIB, limitBytes - freshBytes);
        return !paused && !isContained;
      });
    return groupBy(seen, ({ task }) => task)
      .filter(
        (own) =>
          pass.openAs(causeOf(own[0].task)) ?? own.some((each) => isLeak(each, thresholds.trendWindow)),
      )
      .map((own) => observe(own, pass));
  },
};
