// Drains of no-op jobs over many tasks, beside one task's. Each run has a new node, which has seen none of the tasks.
// JOBS and RUNS override the sizes, and ONLY picks cases by a part of their names.
import type { Work } from "./peers/contender";
import { Databases } from "./peers/databases";
import { signalbox } from "./peers/signalbox";
import { drain, RATE, type Trial } from "./peers/trials";
import { median, spread } from "./support/measure";

const JOBS = Number(process.env.JOBS ?? 50_000);
const RUNS = Number(process.env.RUNS ?? 5);
const CASES = [
  { name: "1 task", tasks: 1 },
  { name: "100 tasks", tasks: 100 },
  { name: "500 tasks", tasks: 500 },
  { name: "5,000 tasks", tasks: 5000 },
  { name: "100 tasks, each with 10 keys of `concurrency: 1`", tasks: 100, keys: 10 },
  { name: "100 tasks, with such a key for each job", tasks: 100, keys: JOBS },
].filter(({ name }) => (process.env.ONLY ?? "").split(";").some((part) => name.includes(part)));

const contender = signalbox();
const cases = CASES.map(({ name, tasks, keys }) => {
  const work: Work = { tasks, queues: 1, handler: "instant", keyed: keys !== undefined };
  const backlog = Array.from({ length: JOBS }, (_, n) => ({
    task: `task${n % tasks}`,
    payload: { n, key: keys && Math.floor(n / tasks) % keys },
  }));
  return { name, work, databases: new Databases(work, () => backlog), trials: [] as Trial[] };
});
try {
  for (let run = 0; run < RUNS; run++) {
    for (const { work, databases, trials } of run % 2 ? cases.toReversed() : cases)
      trials.push(await databases.withCopy(contender, (database) => drain(contender, database, work, JOBS)));
  }
} finally {
  for (const { databases } of cases) await databases.close();
}

const ratesOf = (trials: Trial[] = []): number[] => trials.map(({ figures }) => figures[RATE] ?? NaN);
console.log(
  "| Case | Jobs a second | Ratio | Database CPU, µs a job | Own CPU, µs a job |\n| --- | --- | --- | --- | --- |",
);
for (const { name, trials } of cases) {
  const ratio = median(ratesOf(trials)) / median(ratesOf(cases[0]?.trials));
  const cpu = (["databaseCpuMs", "ownCpuMs"] as const).map((part) =>
    median(trials.map(({ cost }) => (cost[part] * 1000) / JOBS)).toFixed(1),
  );
  console.log(`| ${[name, spread(ratesOf(trials)), ratio.toFixed(2), ...cpu].join(" | ")} |`);
}
