import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packageRoot } from "../../db/package-root";
import { median, spread } from "../support/measure";
import { printTable, setting } from "../support/report";

/** The last commit without steps. */
const BASE = process.env.BASE ?? "39b031cd";
const RUNS = setting("RUNS", 5);
const DRAINS = join("bench", "steps", "plain-drains.ts");

type Rates = Record<string, number>;

/** It is built with this checkout's packages. */
function buildBase(): string {
  const folder = mkdtempSync(join(process.env.SIGNALBOX_TEST_TMP ?? tmpdir(), "base-"));
  const archive = join(folder, "base.tar");
  execFileSync("git", ["archive", "--output", archive, BASE], { cwd: packageRoot() });
  execFileSync("tar", ["-xf", archive], { cwd: folder });
  symlinkSync(join(packageRoot(), "node_modules"), join(folder, "node_modules"));
  mkdirSync(join(folder, "bench", "steps"), { recursive: true });
  cpSync(join(packageRoot(), DRAINS), join(folder, DRAINS));
  execFileSync(process.execPath, [join("scripts", "build-engine.mjs")], { cwd: folder });
  return folder;
}

function drainsIn(cwd: string): Rates {
  return JSON.parse(
    execFileSync(process.execPath, ["--import", "tsx", DRAINS], { cwd, encoding: "utf8" }),
  ) as Rates;
}

/** This checkout and the base take turns, each run on a new database and node. */
export function measureWithoutSteps(): void {
  const [before, now]: [Rates[], Rates[]] = [[], []];
  const sides = [
    { folder: buildBase(), runs: before },
    { folder: packageRoot(), runs: now },
  ];
  for (let run = 0; run < RUNS; run++)
    for (const { folder, runs } of run % 2 ? sides.toReversed() : sides) runs.push(drainsIn(folder));
  printTable(
    ["Jobs a second, without steps", `At ${BASE}`, "Now", "Ratio"],
    Object.keys(now[0] ?? {}).map((name) => {
      const ratesOf = (runs: Rates[]): number[] => runs.map((rates) => rates[name] ?? NaN);
      const ratios = ratesOf(now).map((rate, run) => rate / (ratesOf(before)[run] ?? NaN));
      return [name, spread(ratesOf(before)), spread(ratesOf(now)), median(ratios).toFixed(2)];
    }),
  );
}
