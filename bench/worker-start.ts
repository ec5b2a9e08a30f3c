// What a worker costs before its first job, with a config that imports only from "signalbox", and with one that
// imports zod too. Linux only.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../db/package-root";
import { createEngine } from "../lib/test-support/engine";
import { untilGone } from "../lib/test-support/processes";
import { repeat, spread } from "./support/measure";
import { pssMb } from "./support/memory";
import { printTable, setting } from "./support/report";

const STARTS = setting("STARTS", 7);

const config = (withZod: boolean): string => `import { defineConfig, defineTask } from "signalbox";
${withZod ? 'import * as z from "zod";' : ""}
export default defineConfig({
  pools: { default: { workers: 1, burst: 0 } },
  tasks: [defineTask({ name: "first", ${withZod ? "payload: z.object({})," : ""} run() {
    const { user, system } = process.cpuUsage();
    return { pid: process.pid, cpuMs: (user + system) / 1000 };
  } })],
});`;

async function measure(withZod: boolean): Promise<string[]> {
  const engine = await createEngine(config(withZod));
  try {
    symlinkSync(join(packageRoot(), "node_modules"), engine.project.path("node_modules"));
    await engine.startNode({ name: "bench" });
    const sizes: number[] = [];
    const cpu = await repeat(STARTS, async () => {
      const { pid, cpuMs } = (await engine.run("first")).result as { pid: number; cpuMs: number };
      sizes.push(pssMb(pid, "Pss_Anon"));
      await engine.set("node", "bench", "restartAt", String(pid));
      await untilGone([pid]);
      return cpuMs;
    });
    return [withZod ? "signalbox and zod" : "signalbox", spread(cpu), spread(sizes)];
  } finally {
    await engine.stop();
  }
}

printTable(["The config imports", "CPU, ms", "Own memory, MB"], [await measure(false), await measure(true)]);
