import { median } from "../support/measure";
import type { Contender } from "./contender";
import type { Trial } from "./trials";

function show(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

function range(values: readonly number[]): string {
  return `${show(median(values))} (${show(Math.min(...values))} to ${show(Math.max(...values))})`;
}

/** In Markdown. A ratio is taken within each round of runs, and is above 1 where the first contender is better. */
export function tableOf(results: ReadonlyMap<Contender, Trial[]>): string {
  const [[first, ours] = []] = results;
  const names = Object.keys(ours?.[0]?.figures ?? {});
  const headings = [
    "",
    ...names.flatMap((name) => [name, `${first?.name}'s lead`]),
    "Database CPU, µs a job",
    "Own CPU, µs a job",
    "WAL, bytes a job",
    "Connections",
  ];
  const rows = [...results].map(([contender, trials]) => {
    const typical = (read: (trial: Trial) => number): string => show(median(trials.map(read)));
    const figures = names.flatMap((name) => {
      const values = trials.map((trial) => trial.figures[name] ?? NaN);
      const leads = values.map(
        (value, run) => ((ours?.[run]?.figures[name] ?? NaN) / value) ** (name.endsWith("a second") ? 1 : -1),
      );
      return [range(values), contender === first ? "" : range(leads)];
    });
    return [
      contender.name + (trials.some((trial) => trial.cutShort) ? " (cut short)" : ""),
      ...figures,
      typical(({ cost, jobs }) => (cost.databaseCpuMs * 1000) / jobs),
      typical(({ cost, jobs }) => (cost.ownCpuMs * 1000) / jobs),
      typical(({ cost, jobs }) => cost.walBytes / jobs),
      typical(({ cost }) => cost.connections),
    ];
  });
  return [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
