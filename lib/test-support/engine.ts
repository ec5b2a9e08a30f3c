import { deepStrictEqual } from "node:assert";
import { rmSync } from "node:fs";
import { createClient } from "../client/create-client";
import type { Client } from "../client/types";
import { clearOverride, setOverride, type OverrideKey } from "../config/overrides";
import { awaitStop } from "../engine/store/outcome/await-stop";
import { stopJobs } from "../engine/store/outcome/stop-jobs";
import type { Job } from "../model/jobs/job";
import type { NodeStatus } from "../model/nodes/node-status";
import { isFinished, type JobState, type NodeState } from "../model/states";
import { spawnWorker, type CliOptions, type NodeProcess } from "./cli";
import { createTestDatabase, type TestDatabase } from "./database";
import { countStates, untilNoJobIsLive } from "./jobs";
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
  /** Waits until the live jobs of a task are in just these states. */
  statesAre(task: string, states: Partial<Record<JobState, number>>): Promise<void>;
  /** Opens the gate that the tests' handlers wait at, the file `open`, until no job is left. */
  drain(): Promise<void>;
  /** As an operator would. `undefined` resets the setting. */
  set(kind: OverrideKey["kind"], name: string, setting: string, value: unknown): Promise<void>;
  /** Waits until these nodes work by every setting made so far. */
  obeyed(names: string[]): Promise<void>;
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

  let marks = 0;
  const engine: Engine = {
    url,
    sql,
    project,
    box,
    job,
    async startNode(options): Promise<NodeProcess> {
      const node = await spawnWorker({ databaseUrl: url, project, ...options });
      nodes.push(node);
      return node;
    },
    run: async (task, payload) => job(await box.enqueue(task, payload)),
    kill: async (id) => awaitStop(sql, id, "kill", await stopJobs(sql, [id], "kill", "test")),
    async statesAre(task, states): Promise<void> {
      await until(`${task} is ${JSON.stringify(states)}`, async () => {
        deepStrictEqual(await countStates(sql, { task, state: "live" }), states);
        return true;
      });
    },
    async drain(): Promise<void> {
      project.write({ open: "" });
      await untilNoJobIsLive(sql);
      rmSync(project.path("open"));
    },
    set: (kind, name, setting, value) =>
      value === undefined
        ? clearOverride(sql, { kind, name, setting })
        : setOverride(sql, { kind, name, setting }, value, "test"),
    async obeyed(names): Promise<void> {
      // A node reads all settings at once, and shows this harmless one in its status.
      const mark = (marks = (marks % 60) + 1);
      await engine.set("pool", "deliveries", "burst", mark);
      const shows = ({ pools }: NodeStatus): boolean =>
        pools.some((pool) => pool.name === "deliveries" && pool.burst === mark);
      await until("the nodes obey", async () => (await Promise.all(names.map(engine.status))).every(shows));
    },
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
  return engine;
}
