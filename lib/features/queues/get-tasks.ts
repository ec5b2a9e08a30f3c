import type { Queryable } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import { findChange } from "../../config/overrides";
import { ioSuspensionsOf, poolOfTask } from "../../config/pool-of-task";
import { isBuiltInTask } from "../../model/jobs/built-in";
import { pick } from "../../model/pick";
import { readTaskExpectations } from "../expectations";
import { readNodes } from "../nodes";
import { readLimits } from "./controls/read-limits";
import type { TaskView } from "./model/tasks";

/** Every task of the user's that a config has ever declared, and with `builtIn` ours too. */
export async function getTasks(sql: Queryable, { builtIn = false } = {}): Promise<TaskView[]> {
  const [settings, nodes, expectations] = await Promise.all([
    readCatalogue(sql),
    readNodes(sql),
    readTaskExpectations(sql),
  ]);
  const { tasks, overrides } = settings;
  const limits = await readLimits(sql, settings);
  const poolOf = poolOfTask(settings, nodes);
  return [...tasks.values()]
    .filter(({ name }) => builtIn || !isBuiltInTask(name))
    .map(({ name, timeout, concurrencyKey = null, payloadSchema = null, ...task }) => ({
      name,
      queue: task.queue,
      pool: poolOf(name),
      ...pick(task, ["priority", "retries"]),
      timeoutMs: timeout,
      paused: task.paused,
      pausedChange: findChange(overrides, { kind: "task", name, setting: "paused" }),
      io: task.io ?? false,
      configuredIo: limits.configured.tasks.get(name)?.io ?? false,
      ioChange: findChange(overrides, { kind: "task", name, setting: "io" }),
      ioSuspensions: ioSuspensionsOf(name, nodes),
      maxGrowthMb: task.maxGrowthMb ?? null,
      configuredMaxGrowthMb: limits.configured.tasks.get(name)?.maxGrowthMb ?? null,
      maxGrowthMbChange: findChange(overrides, { kind: "task", name, setting: "maxGrowthMb" }),
      concurrencyKey,
      payloadSchema,
      report: task.report ?? false,
      expectation: expectations.get(name) ?? null,
      ...limits.of("task", name),
      nodes: nodes.filter(({ state, declares }) => state !== "lost" && declares.tasks.includes(name)).length,
    }));
}
