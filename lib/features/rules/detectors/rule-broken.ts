import { RUNS_DEPLOY } from "../../../config/deploys";
import { consoleUrl } from "../../../model/api/url";
import { compact } from "../../../model/lists";
import { maskError } from "../../../model/masking/mask-error";
import { maskSql } from "../../../model/masking/mask-sql";
import { previewed, type Detector, type Observation, type Offer, type Pass } from "../../findings";
import type { Fact } from "../../findings/model/api";
import type { RuleProblem } from "../model/api";
import { readRuleProblems, replicationAdvice } from "../rule-problems";

interface Rule {
  name: string;
  table: string;
  condition: string | null;
  off: boolean;
  heldAt: Date | null;
  /** The latest deploy has reached a node, or has had the time to. Until then, no node declaring a rule is normal. */
  deployed: boolean;
}

const DEPLOY_TAKES_MS = 10 * 60_000;
/** However short `failureWindow` is, a gap that has ended is reported for long enough to open a finding. */
const GAP_SHOWN_AT_LEAST_MS = 60_000;

function summaryOf({ name, table }: Rule, { kind, message }: RuleProblem): string {
  if (kind === "undeclared")
    return `No live node declares rule ${name}, yet it is still installed on ${table}, where writes may fire it.`;
  if (kind === "condition-failing")
    return `The condition of rule ${name} throws, so some writes to ${table} do not fire it: ${maskError(message.replace(/^.*?: /, "")).slice(0, 200)}.`;
  if (kind === "key-failing")
    return `The key of rule ${name} throws, so some writes to ${table} get a job each: ${maskError(message.replace(/^.*?: /, "")).slice(0, 200)}.`;
  return message.startsWith("Its trigger ")
    ? `The trigger of rule ${name} ${message.slice("Its trigger ".length)}`
    : `Rule ${name}: ${message}`;
}

function conditionRemedies(name: string): Offer[] {
  const mend =
    "Correct it in the config and deploy. The writes that it failed on went through, and have no job.";
  const holds = `Hold the jobs of rule ${name}, new ones too, until you activate it. A write on which the condition throws still gets none.`;
  const misses = `Writes made while rule ${name} is off never fire it, not even once it is active again. Its jobs go on.`;
  const step = { do: "deactivate-rule", rule: name, kill: false, purge: false } as const;
  return [
    { id: "mend-condition", label: "Mend the condition", preview: mend },
    {
      id: "deactivate-rule",
      label: "Deactivate the rule",
      ...previewed("", holds),
      steps: [{ ...step, hold: true }],
    },
    {
      id: "discard-rule",
      label: "Switch the rule off",
      ...previewed("", misses),
      destructive: true,
      steps: [step],
    },
  ];
}

function remediesByProblem({ name, table }: Rule): Record<RuleProblem["kind"], Offer[]> {
  const drops = `Rule ${name} and its trigger on ${table} are dropped. A node that declares it would install it again.`;
  const restores = `Writes to ${table} fire rule ${name} again. Those made meanwhile get no job. The table is locked for a moment.`;
  const dismisses = `Check that the trigger of rule ${name} is in place, and stop reporting the gap. The writes made in it get no job unless you enqueue one.`;
  const rename = "Name the table and its columns as they are now, and deploy.";
  const alter = replicationAdvice(name, table);
  const remove: Offer = {
    id: "remove-rule",
    label: "Remove the rule",
    ...previewed("Cancel any jobs that it holds", drops),
    destructive: true,
    steps: [{ do: "remove-rule", rule: name }],
  };
  const steps: Offer["steps"] = [{ do: "repair-rule", rule: name }];
  return {
    undeclared: [remove],
    "trigger-missing": [
      { id: "repair-rule", label: "Install the trigger again", preview: restores, steps },
      remove,
    ],
    "trigger-disabled": [{ id: "repair-rule", label: "Enable the trigger", preview: restores, steps }],
    "writes-missed": [{ id: "repair-rule", label: "Dismiss the gap", preview: dismisses, steps }],
    "replication-skipped": [{ id: "enable-always", label: "Let replicated rows fire it", preview: alter }],
    "table-changed": [{ id: "mend-config", label: "Correct the config", preview: rename }],
    "condition-failing": conditionRemedies(name),
    "key-failing": [
      {
        id: "mend-key",
        label: "Mend the key",
        preview: "Correct it in the config and deploy. No write has been missed.",
      },
    ],
  };
}

/** A rule that is off misses nothing more, and whoever held one has seen the errors that came before. */
function isCurrent({ off, heldAt }: Rule, { kind, at }: RuleProblem, { now, thresholds }: Pass): boolean {
  const { failureWindow } = thresholds;
  if (at === null) return kind === "table-changed" || (kind !== "undeclared" && !off);
  const time = Date.parse(at);
  if (kind === "writes-missed") return now - time < Math.max(failureWindow, GAP_SHOWN_AT_LEAST_MS);
  return !off && now - time < failureWindow && time > (heldAt?.getTime() ?? 0);
}

/** The one that matters most. A rule that has left the config needs no mending. */
function worstOf(rule: Rule, problems: RuleProblem[], pass: Pass): RuleProblem | undefined {
  const undeclared = rule.deployed ? problems.find(({ kind }) => kind === "undeclared") : undefined;
  return undeclared ?? problems.find((problem) => isCurrent(rule, problem, pass));
}

export const ruleBroken: Detector = {
  kind: "rule-broken",
  order: 110,
  everyPasses: 2,
  async detect(pass) {
    const rules = await pass.sql<Rule[]>`
      select name, definition ->> 'table' as "table", definition ->> 'condition' as condition, state = 'inactive' as off,
        case state when 'held' then changed_at end as "heldAt",
        exists (
          select from signalbox.node n, (select * from signalbox.deploy order by id desc limit 1) d
          where n.lease_until > now()
            and (${pass.sql.unsafe(RUNS_DEPLOY)} or d.at < now() - ${DEPLOY_TAKES_MS}::int * interval '1 ms')) as deployed
      from signalbox.rule order by name`;
    if (rules.length === 0) return [];
    const names = rules.map(({ name }) => name);
    const problems = await readRuleProblems(pass.sql, names);
    return rules.map((rule): Observation | undefined => {
      const problem = worstOf(rule, problems.get(rule.name) ?? [], pass);
      if (!problem) return;
      const { name, table, condition } = rule;
      const when = problem.kind === "writes-missed" ? "Firing again" : "Latest error";
      return {
        cause: `rule-broken:${name}`,
        severity: ["undeclared", "table-changed", "key-failing"].includes(problem.kind)
          ? "warning"
          : "critical",
        subject: { type: "rule", name },
        summary: summaryOf(rule, problem),
        harm: { extent: [], diagnosis: problem.kind },
        reach: { failsNone: true },
        evidence: {
          facts: compact<Fact>([
            { label: "Table", value: table, format: "code" },
            condition && { label: "Condition", value: maskSql(condition), format: "code" },
            problem.at && { label: when, value: problem.at, format: "time" },
          ]),
          links: [{ label: "The rule", href: consoleUrl("/rules", { query: { q: name } }) }],
        },
        remedies: remediesByProblem(rule)[problem.kind],
      };
    });
  },
};
