import type { TransactionSql } from "postgres";
import { checkMessage, type FakeStepsParts } from "../features/steps";
import type { JobContext } from "../model/jobs/task";
import type { WorldOptions, WorldRecords } from "./fake-types";

type World = Omit<FakeStepsParts, "task" | "retries" | "signal"> & Pick<JobContext, "send">;

function recordingTransaction({ statements }: WorldRecords): TransactionSql {
  const run = (text: string, values: unknown[] = []): Promise<unknown[]> => {
    statements.push({ text, values });
    return Promise.resolve(Object.assign([], { count: 0 }));
  };
  const tag = (parts: TemplateStringsArray, ...values: unknown[]): unknown =>
    Object.hasOwn(Object(parts), "raw")
      ? run(
          parts.reduce((text, part, at) => `${text}$${at}${part}`),
          values,
        )
      : parts;
  return Object.assign(tag, { unsafe: run, json: (value: unknown) => value }) as never;
}

/** The messages, child jobs and database that a handler's steps meet in a test. */
export function fakeWorld({ sql, messages = [], jobs = {} }: WorldOptions, seen: WorldRecords): World {
  const inbox = messages.map(({ key, data }) => ({ key, data: checkMessage(key, data) }));
  return {
    async send(key, given) {
      const data = checkMessage(key, given);
      inbox.push({ key, data });
      return String(seen.sent.push({ key, data: JSON.parse(data) }));
    },
    take(keys) {
      const at = inbox.findIndex(({ key }) => keys.includes(key));
      return at < 0 ? undefined : inbox.splice(at, 1)[0];
    },
    async runChild({ task, payload }) {
      seen.children.push({ task, payload: JSON.parse(payload) });
      return Object.hasOwn(jobs, task) ? jobs[task]?.(JSON.parse(payload) as never) : undefined;
    },
    slept: (ms) => void seen.sleeps.push(ms),
    inTransaction: (work) => (sql ? (sql.begin(work) as never) : work(recordingTransaction(seen))),
  };
}
