// `npm run chaos`: see docs/internals/reliability.md.
import { Command, InvalidArgumentError, Option } from "commander";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { overlaps } from "./cases";
import { check } from "./check";
import type { Evidence } from "./evidence";
import { BROKEN_GUARD, FAULTS } from "./faults";
import { FORGOTTEN_STEPS } from "./orders/forgotten-steps";
import { startRig } from "./rig";
import { runChaos, type Strike } from "./run";

function whole(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Expected a whole number.");
  return Number(text);
}

const KINDS = { ...FAULTS, "broken-guard": BROKEN_GUARD, "forgotten-steps": FORGOTTEN_STEPS };
const flags = new Command("npm run chaos --")
  .option("--seed <number>", "of the schedule of faults", whole, 1)
  .option("--faults <count>", "how many, one after another", whole, 170)
  .option("--jobs <count>", "the least number to commit", whole, 1_000_000)
  .option("--lease <ms>", "the nodes' lease", whole, 2000)
  .addOption(new Option("--only <kinds...>", "these faults alone").choices(Object.keys(KINDS)))
  .parse()
  .opts<{ seed: number; faults: number; jobs: number; lease: number; only?: string[] }>();

const seconds = (ms: number): string => (ms / 1000).toFixed(1);
const isLate = ({ resumeMs, allowedMs }: Strike): boolean => resumeMs > allowedMs;
const strikes: Strike[] = [];

function announce(strike: Strike): void {
  const { kind, node, holdMs, resumeMs } = strike;
  const late = isLate(strike) ? ", which is LATE" : "";
  console.log(
    `${new Date().toISOString()} ${strikes.push(strike)}. ${kind} (${node}, ${seconds(holdMs)} s): resumed in ${seconds(resumeMs)} s${late}`,
  );
}

/** Returns whether every promise was kept. */
function report(evidence: Evidence): boolean {
  console.log("\n| Fault | Count | Resumed in, median | At worst | Allowed |\n| - | - | - | - | - |");
  for (const kind of Object.keys(KINDS)) {
    const own = strikes.filter((strike) => strike.kind === kind).sort((a, b) => a.resumeMs - b.resumeMs);
    const times = [own[own.length >> 1]?.resumeMs, own.at(-1)?.resumeMs, own[0]?.allowedMs];
    if (own.length)
      console.log(`| ${kind} | ${own.length} | ${times.map((ms) => `${seconds(ms ?? 0)} s`).join(" | ")} |`);
  }
  const verdicts = check(evidence);
  console.log("\n| Promise | Cases | Violations |\n| - | - | - |");
  for (const { promise, checked, violations } of verdicts) {
    console.log(`| ${promise} | ${checked.toLocaleString("en")} | ${violations.length} |`);
  }
  const all = [...evidence.runs.values()];
  const excused = all.filter((runs) => [...overlaps(evidence, runs)].some((overlap) => overlap.excused));
  console.log(
    `\nJobs that ran more than once: ${all.filter((runs) => runs.length > 1).length}. That overlapped on a frozen host: ${excused.length}.`,
  );
  const steps = [...evidence.orders.runs.values()].flat();
  console.log(
    `Orders: ${evidence.orders.placed.length}. Runs of their steps and undos: ${steps.length}, of which ${steps.filter((run) => !run.returned).length} were cut short.`,
  );
  const broken = verdicts.filter(({ violations }) => violations.length > 0);
  for (const { promise, violations } of broken)
    console.log(`\n${promise}:\n${violations.slice(0, 10).join("\n")}`);
  return broken.length === 0 && !strikes.some(isLate);
}

if (!FAULTS["fill-disk"]) console.log("There is no fill-disk in this run: only root may mount its disk.");
const folder = mkdtempSync(join(tmpdir(), "signalbox-chaos-"));
process.once("SIGINT", () => process.exit(130));
const rig = await startRig(folder, flags.lease);
let kept = false;
try {
  const { only = Object.keys(FAULTS) } = flags;
  const kinds = Object.fromEntries(Object.entries(KINDS).filter(([kind]) => only.includes(kind)));
  kept = report(await runChaos(rig, { ...flags, kinds }, announce));
} catch (error) {
  console.error(error);
} finally {
  await rig.stop();
}
if (kept) rmSync(folder, { recursive: true });
else {
  writeFileSync(join(folder, "output.log"), rig.output());
  console.error(`\nFailed. The databases, the handlers' records and output.log are in ${folder}`);
}
process.exit(kept ? 0 : 1);
