import {
  RULE_STATS_MINUTES,
  type RuleActivated,
  type RuleDeactivated,
  type RuleImpact,
  type RuleRemoved,
  type RuleView,
} from "../../features/rules/model/api";
import { deactivationEffects } from "../../features/rules/model/effects";
import type { Page } from "../../model/api/common";
import { formatDuration } from "../../model/duration";
import { willDo } from "../../model/effects";
import { counted } from "../../model/words";
import { withApi, type ApiFlags, type PageFlags } from "../local-api";
import { details, printPage, printReply } from "../print";

function waitingOf({ waiting }: RuleView): string {
  return `${waiting.count}${waiting.capped ? "+" : ""}`;
}

export function list(flags: PageFlags): Promise<void> {
  return withApi(flags, async (api) => {
    printPage(
      flags,
      await api.call<Page<RuleView>>("GET /rules", { query: { limit: flags.limit, cursor: flags.cursor } }),
      ["RULE", "STATE", "TABLE", "WHEN", "TASK", "RUNNING", "WAITING", "PER MIN", "P95", "PROBLEMS"],
      (rule) => [
        rule.name,
        rule.state,
        rule.table,
        `${rule.when} ${rule.on.join(",")}`,
        rule.task,
        rule.running,
        waitingOf(rule),
        Number(rule.stats.perMinute.toFixed(1)),
        rule.stats.p95Ms === null ? "-" : formatDuration(rule.stats.p95Ms),
        rule.problems.map((problem) => problem.message).join(" ") || "-",
      ],
    );
  });
}

export function show(name: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    printReply(flags, await api.call<RuleView>("GET /rules/:name", { params: { name } }), (rule) =>
      details([
        ["Rule", rule.name],
        [
          "State",
          rule.state + (rule.stateChange ? ` (by ${rule.stateChange.by} at ${rule.stateChange.at})` : ""),
        ],
        ["Fires", `${rule.when}, on ${rule.on.join(", ")} of ${rule.table}`],
        ["Columns", rule.columns?.join(", ")],
        ["Condition", rule.condition],
        ["Payload", rule.select?.join(", ") ?? "every column"],
        ["Replicated rows", rule.firesOnReplicated ? "fire it" : "cannot fire it"],
        ["Task", rule.task],
        ["Jobs", `${rule.running} running, ${waitingOf(rule)} waiting`],
        [`Last ${RULE_STATS_MINUTES} min`, `${counted(rule.stats.runs, "run")}, ${rule.stats.failed} failed`],
        ...rule.problems.map(({ message }) => ["Problem", message] as const),
      ]),
    );
  });
}

export function deactivate(
  name: string,
  flags: ApiFlags & Partial<Record<"kill" | "purge" | "hold" | "dryRun", boolean>>,
): Promise<void> {
  const { kill = false, purge = false, hold = false } = flags;
  const body = { kill, purge, hold };
  const writes = hold
    ? "Writes still fire it, and their jobs wait until it is activated."
    : "Writes made until it is activated never fire it. For an async rule, `rules hold` keeps them.";
  return withApi(flags, async (api) => {
    if (flags.dryRun) {
      const impact = await api.call<RuleImpact>("GET /rules/:name/impact", { params: { name } });
      const effects = willDo(deactivationEffects(impact, body)).toLowerCase();
      return printReply(flags, impact, () => [`This would ${effects || "touch no job"}.`, writes]);
    }
    const done = await api.call<RuleDeactivated>("POST /rules/:name/deactivate", { params: { name }, body });
    printReply(flags, done, ({ message }) => [message, writes]);
  });
}

export function hold(name: string, flags: ApiFlags & { kill: boolean; dryRun?: boolean }): Promise<void> {
  return deactivate(name, { ...flags, hold: true });
}

export function activate(name: string, flags: ApiFlags & { rerun?: boolean }): Promise<void> {
  return withApi(flags, async (api) => {
    const input = { params: { name }, body: { rerun: flags.rerun } };
    printReply(flags, await api.call<RuleActivated>("POST /rules/:name/activate", input), ({ message }) => [
      message,
    ]);
  });
}

export function remove(name: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const done = await api.call<RuleRemoved>("DELETE /rules/:name", { params: { name } });
    printReply(flags, done, ({ message }) => [message]);
  });
}
