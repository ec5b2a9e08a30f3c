// The order flow. Each run of a step is on record, and so is each result that the handler is given, in every replay.
import { randomUUID } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import type { TransactionSql } from "postgres";
import { PermanentError } from "../../../lib/model/errors";
import type { StepInfo } from "../../../lib/model/jobs/steps";
import type { JobContext } from "../../../lib/model/jobs/task";
import { createRecorder, live } from "../records";

export interface Order {
  mark: string;
  /** Of its payment's message. Orders that share a key take each other's. */
  key: string;
  /** How long it waits for that, if not for ever. */
  timeout?: number;
  /** It cannot be shipped, and so is undone. */
  doomed: boolean;
  /** A `step.sql`, a plain step and an undo each kill its worker once, so that every run has some that were cut short. */
  crashes?: boolean;
}

const STEP_MS = 100;
const record = createRecorder("step-records");
const recordGiven = createRecorder("given-records");

function crashOnce(path: string): void {
  if (existsSync(path)) return;
  writeFileSync(path, "");
  process.kill(process.pid, "SIGKILL");
}

export async function order({ mark, key, timeout, doomed, crashes }: Order, ctx: JobContext): Promise<void> {
  const turn = randomUUID();

  /** No two runs return the same. With `tx`, it adds to the ledger, which has no constraint to hide a repeat. */
  function run(name: string, info: StepInfo, tx?: TransactionSql): Promise<string> {
    return record([ctx.job.id, `${mark}/${name}`, info.key, turn], async (beat) => {
      if (tx) await tx`insert into ledger values (${mark}, ${name})`;
      if (crashes && ["reserve", "charge", "refund"].includes(name)) crashOnce(`crashed-${mark}-${name}`);
      await live(STEP_MS, beat);
      return randomUUID();
    });
  }

  async function given(name: string, step: Promise<string>): Promise<void> {
    await recordGiven([ctx.job.id, `${mark}/${name}`, await step], () => {});
  }

  const plain = (name: string, undo?: string): Promise<void> =>
    given(
      name,
      ctx.step(name, (info) => run(name, info), undo ? { undo: (_, info) => run(undo, info) } : {}),
    );

  await given(
    "reserve",
    ctx.step.sql("reserve", (tx, info) => run("reserve", info, tx), {
      undo: (_, tx, info) => run("release", info, tx),
    }),
  );
  await plain("charge", "refund");
  await given(
    "paid",
    ctx.step.receive<{ payment: string }>("paid", { key, timeout }).then(({ data }) => data?.payment ?? ""),
  );
  await Promise.all([given("label", ctx.step.job<string>("label", "print-label")), plain("pack", "unpack")]);
  await ctx.step("find-carrier", ({ attempt }) => {
    if (attempt === 1) throw new Error(`No carrier yet for ${mark}`);
    if (doomed) throw new PermanentError(`No carrier takes ${mark}`);
  });
  await plain("ship");
  await ctx.step.sleep("cool-off", "200ms");
  await given(
    "close",
    ctx.step.sql("close", (tx, info) => run("close", info, tx)),
  );
}

/** A second child for one step would show as another result. */
export const printLabel = (_: unknown, ctx: JobContext): string => ctx.job.id;
