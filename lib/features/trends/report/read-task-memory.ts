import type { Queryable } from "../../../../db/connection";
import { readNodes } from "../../nodes";
import { readMemoryReports } from "../memory/stored-reports";
import type { TaskReport } from "../model/task-report";

const WORKERS_SHOWN = 20;

export async function readTaskMemory(sql: Queryable, task: string): Promise<TaskReport["memory"]> {
  const [nodes, reports] = await Promise.all([readNodes(sql), readMemoryReports(sql)]);
  const perJob = reports
    .flatMap((report) => report.perJob.filter(([name]) => name === task))
    .map(([, bytes]) => bytes);
  const workers = nodes
    .filter(({ state }) => state !== "lost")
    .flatMap(({ name: node, status }) =>
      status.workers.flatMap(({ name: worker, memoryBytes, job, timeline }) =>
        memoryBytes && [job, ...timeline].some((each) => each?.task === task)
          ? { node, worker, memoryBytes }
          : [],
      ),
    );
  return {
    perJobBytes: perJob.length > 0 ? Math.max(...perJob) : null,
    workers: workers.sort((a, b) => b.memoryBytes - a.memoryBytes).slice(0, WORKERS_SHOWN),
  };
}
