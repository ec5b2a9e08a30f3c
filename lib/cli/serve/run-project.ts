import { connect } from "../../../db/connection";
import { configPath } from "../../config/find-config";
import { loadConfig, type LoadedConfig } from "../../config/load";
import { watchConfig } from "../../config/watch-config";
import type { NodeOptions } from "../../engine/node/assemble-node";
import { startNode, type RunningNode } from "../../engine/node/start-node";
import { features } from "../../features";
import { removeRule } from "../../features/rules";
import { messageOf } from "../../model/errors";
import { boundHeap } from "../../runtime/bound-heap";
import { createLog } from "../../runtime/logger";
import type { ConfigFlags, DatabaseFlags, NodeFlags } from "../toolkit/flags";
import { type Lifetime } from "../toolkit/lifetime";
import { openDatabase } from "../toolkit/open-database";
import { say } from "../toolkit/output";
import { serveHealth } from "./serve-health";

export interface ProjectFlags extends ConfigFlags, DatabaseFlags, NodeFlags {
  host: string;
  healthPort?: number;
  watch?: boolean;
}

export async function runNode(
  options: Omit<NodeOptions, "features">,
  lifetime: Lifetime,
): Promise<RunningNode> {
  const node = await lifetime.own(
    startNode({ ...options, features, signal: lifetime.signal, onTooOld: lifetime.fail }),
  );
  const {
    codeVersion,
    data: { release },
  } = options.loaded;
  say(`Node ${node.name} is running code version ${codeVersion}${release ? `, release ${release}` : ""}`, {
    node: node.name,
    codeVersion,
    release,
  });
  return node;
}

/** Nothing would remove such a rule by itself, and its trigger would go on making jobs for a task that may be gone. */
async function removeDropped(databaseUrl: string, dropped: Set<string>): Promise<void> {
  const sql = connect(databaseUrl, { name: "migrate", max: 1 });
  for (const name of dropped) {
    try {
      await removeRule(sql, name, "--watch");
      dropped.delete(name);
      say(`Removed the rule "${name}"`);
    } catch (error) {
      say(`Kept the rule "${name}" for now: ${messageOf(error)}`);
    }
  }
  await sql.end();
}

/** Runs a node on the project's config, as `start` and `worker` do, and returns what a console beside it needs. */
export async function runProject(
  flags: ProjectFlags,
  lifetime: Lifetime,
): Promise<{ databaseUrl: string; environment?: string }> {
  boundHeap();
  const { signal } = lifetime;
  let node: RunningNode | undefined;
  // First to start and last to stop, so that a long migration or drain is not taken for a dead process.
  if (flags.healthPort !== undefined) {
    await lifetime.own(serveHealth(flags.host, flags.healthPort, () => !signal.aborted && !!node?.isReady()));
  }
  const path = configPath(flags);
  const env = { ...process.env };
  const loaded = await loadConfig(path, { signal });
  const databaseUrl = await openDatabase(flags, lifetime);
  node = await runNode({ databaseUrl, loaded, env, name: flags.node }, lifetime);
  const project = { databaseUrl, environment: loaded.data.environment };
  if (!flags.watch) return project;

  const dropped = new Set<string>();
  let retired = Promise.resolve();
  await lifetime.own({ stop: () => retired });

  // As in a rolling deploy: the new node starts first, and the old one's jobs get the grace of a shutdown.
  async function apply(next: LoadedConfig, previous: LoadedConfig): Promise<void> {
    const old = node;
    node = await runNode({ databaseUrl, loaded: next, env, name: old?.name }, lifetime);
    for (const { name } of previous.data.rules) dropped.add(name);
    for (const { name } of next.data.rules) dropped.delete(name);
    retired = Promise.all([retired, old?.stop()]).then(() => removeDropped(databaseUrl, dropped));
  }
  const onFault = (message: string | undefined): void =>
    say(
      message
        ? `${message}\nThe code from before this change is still running.`
        : "The running code is current again",
    );
  await lifetime.own(watchConfig(path, loaded, { signal, env, log: createLog("watch"), apply, onFault }));
  say("Watching the config and the files that it imports");
  return project;
}
