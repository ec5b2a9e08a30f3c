import type { Sql } from "../../../../db/connection";
import { runAs } from "../origin";
import { JobSql } from "./job-sql";
import type { WorkerContext } from "../worker-part";
import { Batcher } from "../../../runtime/batcher";

interface Call<Item, Result> {
  item: Item;
  resolve(result: Result | undefined): void;
  reject(error: unknown): void;
}

/** Runs our own SQL for no one job, on a connection of the pool that `ctx.sql` borrows from. */
export async function withSql<T>(
  { connections, setup }: WorkerContext,
  work: (sql: Sql) => Promise<T>,
): Promise<T> {
  const client = new JobSql(connections.forJobs(setup.backend), "of the worker");
  try {
    return await work(client.sql);
  } finally {
    await client.end();
  }
}

/**
 * A statement that the jobs of a worker share. Calls that come while it runs go into its next run, so it takes one
 * connection however many jobs there are. `run` returns a result for each item, in their order.
 */
export class SharedStatement<Item, Result> {
  private readonly batcher: Batcher<Call<Item, Result>>;

  constructor(
    worker: WorkerContext,
    maxItems: number,
    run: (sql: Sql, items: Item[]) => Promise<(Result | undefined)[]>,
  ) {
    const write = (calls: Call<Item, Result>[]): Promise<void> =>
      withSql(worker, async (sql) => {
        const results = await run(
          sql,
          calls.map(({ item }) => item),
        );
        calls.forEach(({ resolve }, at) => resolve(results[at]));
      }).catch((error: unknown) => calls.forEach(({ reject }) => reject(error)));
    this.batcher = new Batcher({
      parallel: 1,
      maxItems,
      maxWeight: Infinity,
      weigh: () => 0,
      write,
      onFault() {},
    });
  }

  /** The calls that have no answer yet. */
  get backlog(): number {
    return this.batcher.backlog;
  }

  call(item: Item): Promise<Result | undefined> {
    // The run outlives the job that happens to start it.
    return new Promise((resolve, reject) =>
      runAs(undefined, () => this.batcher.add({ item, resolve, reject })),
    );
  }
}
