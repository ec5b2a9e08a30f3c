import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import type { Step } from "../features/steps/model/api";
import type { Job } from "../model/jobs/job";
import type { NodeProcess } from "./cli";
import { createEngine, type Engine } from "./engine";
import { startLocalConsole, type LocalConsole } from "./local-console";
import { until } from "./until";

/**
 * The head of a config whose handlers tell a test what they do. Each takes the payload, whose `tag` outlasts reruns.
 * `act` notes its name, throws while that is `broken`, and waits while it is `gated`.
 */
export const ACTING = `
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
const note = ({ tag }, what) => appendFileSync("did-" + tag, what + "\\n");
const first = ({ tag }, what) => !existsSync(tag + what) && (writeFileSync(tag + what, ""), true);
async function act(payload, what, result) {
  note(payload, what);
  const isSet = (list) => payload[list]?.includes(what) && !existsSync("freed-" + payload.tag + what);
  while (isSet("gated")) await delay(10);
  if (isSet("broken")) throw new Error(what + " is broken");
  return result;
}`;

export interface Started {
  id: string;
  tag: string;
  /** What the handlers have noted under its tag. */
  did(): string[];
  /** Mends what is `broken`, or opens what is `gated`, by this name. */
  free(what: string): void;
}

export interface StepsDesk extends Engine, Pick<LocalConsole, "api"> {
  node: NodeProcess;
  consoleUrl: string;
  start(task: string, payload?: object): Promise<Started>;
  steps(id: string): Promise<Step[]>;
  /** Each step's state, by its name. */
  states(id: string): Promise<Record<string, string>>;
  stepIs(id: string, name: string, state: Step["state"]): Promise<Step>;
  /** Waits until the job's undo has ended, and gives the undo's job. */
  undone(id: string): Promise<Job>;
}

/** A node and a console on a config that starts with `ACTING`. `schema` is SQL to run first. */
export async function openStepsDesk(config: string, schema?: string): Promise<StepsDesk> {
  const engine = await createEngine(ACTING + config);
  if (schema) await engine.sql.unsafe(schema);
  const [node, server] = await Promise.all([engine.startNode(), startLocalConsole(engine.url)]);
  const { api } = server;
  const steps = async (id: string): Promise<Step[]> => (await api.get(`/jobs/${id}/steps`)).items;
  return {
    ...engine,
    api,
    node,
    consoleUrl: server.url,
    steps,
    async start(task, payload): Promise<Started> {
      const tag = randomUUID();
      const path = engine.project.path(`did-${tag}`);
      return {
        id: await engine.box.enqueue(task, { tag, ...payload }),
        tag,
        did: () => (existsSync(path) ? readFileSync(path, "utf8").trimEnd().split("\n") : []),
        free: (what) => engine.project.write({ [`freed-${tag}${what}`]: "" }),
      };
    },
    states: async (id) => Object.fromEntries((await steps(id)).map(({ name, state }) => [name, state])),
    stepIs: (id, name, state) =>
      until(`step ${name} of job ${id} is ${state}`, async () => {
        const all = await steps(id);
        const found = all.find((step) => step.name === name && step.state === state);
        if (found) return found;
        throw new Error(JSON.stringify(all).slice(0, 3000));
      }),
    async undone(id): Promise<Job> {
      const undoId = await until(
        `job ${id} has an undo`,
        async () => (await api.get(`/jobs/${id}/undo`)).jobId,
      );
      return engine.job(undoId as string);
    },
    stop: () => server.stop().then(engine.stop),
  };
}
