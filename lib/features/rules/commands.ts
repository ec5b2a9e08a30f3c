import type { CommandLine } from "../../cli/toolkit/command";
import type { CommandContext } from "../../cli/toolkit/local-api";
import { details } from "../../cli/toolkit/print";
import { formatDuration } from "../../model/duration";
import { willDo } from "../../model/text/effects";
import { counted } from "../../model/text/words";
import type { RuleView } from "./model/api";
import { describeKey } from "./model/describe-key";
import { deactivationEffects } from "./model/effects";
import type { routes } from "./routes";

type Context = CommandContext<typeof routes>;
type Switches = Partial<Record<"kill" | "purge" | "hold" | "rerun" | "dryRun", boolean>>;

function waitingOf({ waiting }: RuleView): string {
  return `${waiting.count}${waiting.capped ? "+" : ""}`;
}

async function list({ call, page, printPage }: Context): Promise<void> {
  printPage(
    await call("GET /rules", { query: page }),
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
}

async function show({ call, printReply }: Context, name: string): Promise<void> {
  const { RULE_STATS_MINUTES } = await import("./model/api");
  const rule = await call("GET /rules/:name", { params: { name } });
  const changed = rule.stateChange ? ` (by ${rule.stateChange.by} at ${rule.stateChange.at})` : "";
  printReply(rule, () =>
    details([
      ["Rule", rule.name],
      ["State", rule.state + changed],
      ["Fires", `${rule.when}, on ${rule.on.join(", ")} of ${rule.table}`],
      ["Columns", rule.columns?.join(", ")],
      ["Condition", rule.condition],
      ["Key", describeKey(rule)],
      ["Payload", rule.select?.join(", ") ?? "every column"],
      ["Replicated rows", rule.firesOnReplicated ? "fire it" : "cannot fire it"],
      ["Task", rule.task],
      ["Jobs", `${rule.running} running, ${waitingOf(rule)} waiting`],
      [`Last ${RULE_STATS_MINUTES} min`, `${counted(rule.stats.runs, "run")}, ${rule.stats.failed} failed`],
      ...rule.problems.map(({ message }) => ["Problem", message] as const),
    ]),
  );
}

async function deactivate({ call, printReply }: Context, name: string, flags: Switches): Promise<void> {
  const { kill = false, purge = false, hold = false } = flags;
  const body = { kill, purge, hold };
  const writes = hold
    ? "Writes still fire it, and their jobs wait until it is activated."
    : "Writes made until it is activated never fire it. For an async rule, `rules hold` keeps them.";
  if (flags.dryRun) {
    const impact = await call("GET /rules/:name/impact", { params: { name } });
    const effects = willDo(deactivationEffects(impact, body)).toLowerCase();
    return printReply(impact, () => [`This would ${effects || "touch no job"}.`, writes]);
  }
  const done = await call("POST /rules/:name/deactivate", { params: { name }, body });
  printReply(done, ({ message }) => [message, writes]);
}

export function commands(cli: CommandLine): void {
  const command = cli.group<typeof routes>("rules", "list rules, and switch them on and off");
  command("list", "list rules with their load and their problems").paged(100).run(list);
  command("show <name>", "show a rule").json().run(show);
  command(
    "hold <name>",
    "stop a stuck rule and miss no write: kill its running jobs, and hold the others and new ones",
  )
    .json()
    .option("--no-kill", "let its running jobs finish")
    .option("--dry-run", "only say what it would do")
    .run((context, name: string, flags: Switches) => deactivate(context, name, { ...flags, hold: true }));
  command("deactivate <name>", "stop a rule from firing, so that writes made meanwhile get no job")
    .json()
    .option("--kill", "also kill its running jobs")
    .option("--purge", "also cancel its waiting jobs")
    .option("--hold", "let it fire, and hold its jobs until it is activated")
    .option("--dry-run", "only say what it would do")
    .run(deactivate);
  command("activate <name>", "let a rule fire again, and release its held jobs")
    .json()
    .option("--rerun", "also rerun what its deactivation killed and cancelled")
    .run(async ({ call, printReply }, name: string, { rerun }: Switches) => {
      const done = await call("POST /rules/:name/activate", { params: { name }, body: { rerun } });
      printReply(done, ({ message }) => [message]);
    });
  command("remove <name>", "remove a rule that no live node declares")
    .json()
    .run(async ({ call, printReply }, name: string) =>
      printReply(await call("DELETE /rules/:name", { params: { name } }), ({ message }) => [message]),
    );
}
