import { createClient } from "../client";
import { clearOverride, setOverride, type OverrideKey } from "../config/overrides";
import { awaitStop } from "../jobs/await-stop";
import { stopJobs } from "../jobs/stop-jobs";
import type { Client } from "../model/client";
import type { Job } from "../model/job";
import type { NodeStatus } from "../model/node-status";
import { isFinished, type JobState, type NodeState } from "../model/states";
import { spawnWorker, type CliOptions, type NodeProcess } from "./cli";
import { createTestDatabase, type TestDatabase } from "./database";
import { createProject, type Project } from "./project";
import { until } from "./until";

/** A database, a user's project and real node processes, with no console. */
export interface Engine extends Omit<TestDatabase, "drop"> {
  project: Project;
  box: Client;
  startNode(options?: CliOptions): Promise<NodeProcess>;
  /** Waits until the job is in this state, or else finished. */
  job(id: string, state?: JobState): Promise<Job>;
  run(task: string, payload?: unknown): Promise<Job>;
  kill(id: string): Promise<string>;
  /** As an operator would. `undefined` resets the setting. */
  set(kind: OverrideKey["kind"], name: string, setting: string, value: unknown): Promise<void>;
  status(name: string): Promise<NodeStatus & { state: NodeState }>;
  stop(): Promise<void>;
}

export async function createEngine(files: string | Record<string, string>): Promise<Engine> {
  const { url, sql, drop } = await createTestDatabase();
  const project = createProject(files);
  const box = createClient({ databaseUrl: url });
  const nodes: NodeProcess[] = [];

  const job = (id: string, state?: JobState): Promise<Job> =>
    until(`job ${id} is ${state ?? "finished"}`, async () => {
      const found = await box.getJob(id);
      if (found && (state ? found.state === state : isFinished(found.state))) return found;
      throw new Error(JSON.stringify(found).slice(0, 3000));
    });

  return {
    ...{ url, sql, project, box, job },
    async startNode(options): Promise<NodeProcess> {
      const node = await spawnWorker({ databaseUrl: url, project, ...options });
      nodes.push(node);
      return node;
    },
    run: async (task, payload) => job(await box.enqueue(task, payload)),
    kill: async (id) => awaitStop(sql, id, "kill", await stopJobs(sql, [id], "kill", "test")),
    set: (kind, name, setting, value) =>
      value === undefined
        ? clearOverride(sql, { kind, name, setting })
        : setOverride(sql, { kind, name, setting }, value, "test"),
    async status(name): Promise<NodeStatus & { state: NodeState }> {
      const [row] = await sql<[{ status: NodeStatus; state: NodeState }]>`
        select status, state from signalbox.node where name = ${name} order by id desc limit 1`;
      return { ...row.status, state: row.state };
    },
    async stop(): Promise<void> {
      await Promise.all(nodes.map((node) => node.stop()));
      await box.close();
      await drop();
      project.remove();
    },
  };
}
