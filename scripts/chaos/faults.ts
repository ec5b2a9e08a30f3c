import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { errorCode } from "../../db/faults";
import { monotonic } from "../../lib/runtime/clock";
import type { NodeProcess } from "../../lib/test-support/cli";
import { hasLiveJobs, untilJobs } from "../../lib/test-support/jobs";
import { descendantsOf, send } from "../../lib/test-support/processes";
import type { TcpProxy } from "../../lib/test-support/tcp-proxy";
import { until } from "../../lib/test-support/until";
import { DATABASE_FAULTS } from "./database-faults";
import type { Producers } from "./producers";
import type { Member, Rig } from "./rig";

/** A span in which a node and all its workers were frozen, on the monotonic clock. */
export interface Freeze {
  node: string;
  from: number;
  to: number;
}

/** What the schedule drew for one fault. */
export interface Scene {
  rig: Rig;
  producers: Producers;
  node: Member<NodeProcess>;
  /** From 0 to 1, for any further choice. */
  draw: number;
  holdMs: number;
  freezes: Freeze[];
}

export interface Fault {
  /** Whether every node loses the database. */
  outage?: true;
  /** Resolves at the fault's end. */
  strike(scene: Scene): Promise<unknown>;
  /** Once work has resumed. */
  tidy?(scene: Scene): Promise<unknown>;
}

const MORE_THAN_THE_SERVER_HAS = 200;
const TOO_MANY_CONNECTIONS = "53300";

const drawn = <T>(items: T[], draw: number): T[] => items.slice(Math.floor(draw * items.length)).slice(0, 1);
const workersOf = ({ node }: Scene): number[] => descendantsOf(node.process.pid);

/** Returns when the thaw began. A clock read after it may come later than the end of a handler that it woke. */
async function frozen(pids: number[], ms: number): Promise<number> {
  for (const pid of pids) send(pid, "SIGSTOP");
  await sleep(ms);
  const thawedAt = monotonic();
  for (const pid of pids) send(pid, "SIGCONT");
  return thawedAt;
}

function network(how: "cut" | "silence", whose: (scene: Scene) => TcpProxy[]): Fault {
  return {
    async strike(scene): Promise<void> {
      for (const proxy of whose(scene)) proxy[how]();
      await sleep(scene.holdMs);
      for (const proxy of whose(scene)) proxy.restore();
      // How soon an application gives up on its own connections is its own affair.
      scene.rig.producerProxy.closeSilenced();
    },
    // As the server's keepalive would in the end. Until then they stay silent, as behind a firewall that forgot them.
    tidy: async (scene) => whose(scene).forEach((proxy) => proxy.closeSilenced()),
  };
}

async function exhaustConnections({ rig, node, holdMs }: Scene): Promise<void> {
  const hoard: pg.Client[] = [];
  async function takeAll(): Promise<void> {
    while (hoard.length < MORE_THAN_THE_SERVER_HAS) {
      const client = new pg.Client(rig.postgres.url).on("error", () => {});
      try {
        await client.connect();
        hoard.push(client);
      } catch (error) {
        if (errorCode(error) === TOO_MANY_CONNECTIONS) return;
        throw error;
      }
    }
    throw new Error("The server did not run out of connections");
  }
  await takeAll();
  // One node has to ask for its connections anew, and finds them gone.
  node.proxy.cut();
  await takeAll();
  node.proxy.restore();
  await sleep(holdMs);
  await Promise.all(hoard.map((client) => client.end()));
}

export const FAULTS: Record<string, Fault> = {
  "kill-worker": {
    strike: async (scene) => drawn(workersOf(scene), scene.draw).forEach((pid) => send(pid, "SIGKILL")),
  },
  "freeze-worker": { strike: (scene) => frozen(drawn(workersOf(scene), scene.draw), scene.holdMs) },
  "kill-node": { strike: ({ node }) => node.process.kill().then(node.start) },
  "freeze-node": { strike: ({ node, holdMs }) => frozen([node.process.pid], holdMs) },
  "freeze-host": {
    async strike(scene): Promise<void> {
      const from = monotonic();
      const to = await frozen([scene.node.process.pid, ...workersOf(scene)], scene.holdMs);
      scene.freezes.push({ node: scene.node.name, from, to });
    },
  },
  "kill-console": {
    strike: ({ rig, draw }) =>
      Promise.all(drawn(rig.consoles, draw).map((one) => one.process.kill().then(one.start))),
  },
  ...DATABASE_FAULTS,
  "cut-node": network("cut", ({ node }) => [node.proxy]),
  "cut-all": { ...network("cut", ({ rig }) => rig.proxies), outage: true },
  "silence-node": network("silence", ({ node }) => [node.proxy]),
  "silence-all": { ...network("silence", ({ rig }) => rig.proxies), outage: true },
  "exhaust-connections": { strike: exhaustConnections },
  "eat-memory": {
    async strike({ rig, producers }): Promise<void> {
      const id = await until("the hog is enqueued", () => producers.enqueue("hog"));
      await untilJobs(rig.sql, 1, { id, state: "finished" });
    },
  },
};

/**
 * No fault, but a guard broken on purpose, which the checker must notice: the database offers a job to the nodes
 * again as soon as it hears that the job is running.
 */
export const BROKEN_GUARD: Fault = {
  async strike({ rig: { sql }, producers }): Promise<void> {
    await sql.unsafe(`
      create function offer_again() returns trigger language plpgsql as $$ begin
        new.state := 'ready';
        new.node_id := null;
        return new;
      end $$;
      create trigger offer_again before update on signalbox.live_job for each row
        when (new.task = 'meet' and new.state = 'running') execute function offer_again()`);
    const id = await until("the job is enqueued", () => producers.enqueue("meet"));
    await until("it has ended", async () => !(await hasLiveJobs(sql, { id })), 60_000);
    await sql`drop function offer_again cascade`;
  },
};
