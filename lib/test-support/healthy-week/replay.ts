import type { Sql } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import type { Settings } from "../../config/settings";
import type { Pass } from "../../features/findings";
import { observationsOf } from "../../features/findings/detector";
import { createPass } from "../../features/findings/watcher/create-pass";
import { foldStats } from "../../features/look-back/rollups/fold";
import { storeStats } from "../../features/look-back/rollups/store-stats";
import { fallingBehind } from "../../features/trends/detectors/falling-behind";
import { memoryGrowth } from "../../features/trends/detectors/memory-growth";
import { slowerThanUsual } from "../../features/trends/detectors/slower-than-usual";
import { judgeGrowth } from "../../features/trends/memory/judge-growth";
import { storeMemoryReport } from "../../features/trends/memory/stored-reports";
import { sumOf } from "../../model/lists";
import { createEngine } from "../engine";
import { DAY_MS, HOUR_MS, isDeploy, Load, MINUTE_MS, seeded, TASKS, type Faults } from "./load";
import { Pool } from "./pool";

const LOOK_MS = 30_000;

export interface Alarm {
  kind: string;
  /** Since the start of the part in which it came. */
  afterMs: number;
  summary: string;
}

/** Shows a made-up load to the real detectors, on their default thresholds, through a real database and a clock of its own. */
export class Replay {
  readonly pool: Pool;
  private readonly load: Load;
  private readonly epoch = Math.floor(Date.now() / DAY_MS - 10) * DAY_MS;
  private readonly memory = {};
  private at = 0;
  private checksStored = 0;

  private constructor(
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly nodeId: string,
    seed: number,
    readonly stop: () => Promise<void>,
  ) {
    const random = seeded(seed);
    this.load = new Load(random);
    this.pool = new Pool(this.load, random, this.epoch);
  }

  static async start(seed: number): Promise<Replay> {
    const engine = await createEngine(
      `export default { tasks: ${JSON.stringify(TASKS)}.map((name) => ({ name, run() {} })) };`,
    );
    const { sql } = engine;
    // It leaves its row and its config behind.
    await (await engine.startNode()).kill();
    const [{ id }] = await sql<[{ id: string }]>`
      update signalbox.node set lease_until = now() + interval '1 day' returning id`;
    await sql`delete from signalbox.deploy`;
    return new Replay(sql, await readCatalogue(sql), id, seed, engine.stop);
  }

  /** Goes on for that long, with a look at durations and memory in each `everyMs`. A cause counts once, unless an hour passes in which it is not seen. */
  async play(ms: number, faults: Faults = {}, everyMs = MINUTE_MS): Promise<Alarm[]> {
    this.load.faults = faults;
    const [from, alarms, seenAt] = [this.at, [] as Alarm[], new Map<string, number>()];
    while (this.at < from + ms) {
      await this.advance();
      const pass = this.pass();
      const due = this.at % everyMs ? [fallingBehind] : [slowerThanUsual, memoryGrowth, fallingBehind];
      if (due.includes(slowerThanUsual) || this.lanes().length > 0) await this.store();
      for (const detector of due)
        for (const { cause, summary } of await observationsOf(detector, pass)) {
          if (this.at - (seenAt.get(cause) ?? -Infinity) > HOUR_MS)
            alarms.push({ kind: detector.kind, afterMs: this.at - from, summary });
          seenAt.set(cause, this.at);
        }
    }
    return alarms;
  }

  private async advance(): Promise<void> {
    const { sql, at, pool } = this;
    if (at === 0 || isDeploy(at)) {
      pool.restart(at);
      await sql`insert into signalbox.deploy (code_version, at) values (${String(at)}, ${new Date(this.epoch + at)})`;
    }
    if (at % (30 * MINUTE_MS) === 0) while (await foldStats(sql));
    if (at % (6 * HOUR_MS) === 0) {
      await sql`delete from signalbox.task_stat where at < ${new Date(this.epoch + at - DAY_MS)}`;
      await sql`vacuum analyze signalbox.task_stat, signalbox.task_rollup`;
    }
    for (; this.at < at + LOOK_MS; this.at += 1000) pool.runSecond(this.at);
  }

  private async store(): Promise<void> {
    const { sql, nodeId, pool } = this;
    const stats = pool.takeSteps(this.at).map((step) => ({ ...step, queue: "default", rule: "" }));
    await storeStats(sql, nodeId, stats);
    if (pool.checks > this.checksStored) await storeMemoryReport(sql, nodeId, judgeGrowth(pool.series.all));
    this.checksStored = pool.checks;
  }

  /** Both as `waitingLanes` and as `readBacklog` would give them. */
  private lanes(): object[] {
    const same = {
      queue: "default",
      pool: "default",
      state: "ready",
      why: { reason: "pool-full", message: "The pool is full" },
    };
    const oldestFirst = [...this.pool.waiting].sort(([, [a = 0]], [, [b = 0]]) => a - b);
    return oldestFirst.flatMap(([task, jobs]) => {
      const waitedMs = this.at - (jobs[0] ?? this.at);
      const meanAgeMs = this.at - sumOf(jobs, (at) => at) / jobs.length;
      return waitedMs > 0
        ? { ...same, task, count: jobs.length, waitedMs, meanAgeMs, oldestAgeMs: waitedMs }
        : [];
    });
  }

  /** No job has a row, so what the detectors would read of the live ones comes from the pool. */
  private pass(): Pass {
    const { sql, settings, memory, at } = this;
    const given = { sql, settings, memory, now: this.epoch + at, watchedMs: at };
    const pass = createPass({ ...given, open: [], explained: [], preview: false });
    const live = (name: string): object[] => (["waitingLanes", "backlog"].includes(name) ? this.lanes() : []);
    return { ...pass, once: async <T>({ name }: { name: string }) => live(name) as T };
  }
}
