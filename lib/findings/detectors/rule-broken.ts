import type { RuleProblem } from "../../model/api/rules";
import { consoleUrl } from "../../model/api/url";
import type { Offer } from "../../model/remedy";
import { readRuleProblems } from "../../rules/rule-problems";
import type { Detector, Look, Observation } from "../detector";

interface Rule {
  name: string;
  table: string;
  condition: string | null;
  off: boolean;
  /** The latest deploy has reached a node, or has had the time to. Until then, no node declaring a rule is normal. */
  deployed: boolean;
}

const DEPLOY_TAKES_MS = 10 * 60_000;

function tell({ name, table }: Rule, { kind, message }: RuleProblem): string {
  const missed = `so writes to ${table} do not fire it`;
  switch (kind) {
    case "trigger-missing":
      return `The trigger of rule ${name} has gone, ${missed}.`;
    case "trigger-disabled":
      return `The trigger of rule ${name} is disabled, ${missed}.`;
    case "undeclared":
      return `No live node declares rule ${name}, yet it is still installed on ${table}, where writes may fire it.`;
    case "condition-failing":
      return `The condition of rule ${name} throws, so some writes to ${table} do not fire it: ${message.replace(/^.*?: /, "").slice(0, 200)}.`;
  }
}

function remediesFor({ name, table }: Rule, { kind }: RuleProblem): Offer[] {
  const remove: Offer = {
    id: "remove-rule",
    label: "Remove the rule",
    preview: `Drop rule ${name} and its trigger on ${table}, and cancel any jobs that it holds. A node that declares it would install it again.`,
    destructive: true,
    steps: [{ do: "remove-rule", rule: name }],
  };
  if (kind === "undeclared") return [remove];
  if (kind === "condition-failing") {
    return [
      {
        id: "mend-condition",
        label: "Mend the condition",
        preview:
          "Correct it in the config and deploy. The writes that it failed on went through, and have no job.",
      },
      {
        id: "deactivate-rule",
        label: "Deactivate the rule",
        preview: `No write fires rule ${name} until you activate it. Its jobs go on.`,
        steps: [{ do: "deactivate-rule", rule: name, kill: false, purge: false }],
      },
    ];
  }
  const missing = kind === "trigger-missing";
  const repair: Offer = {
    id: "repair-rule",
    label: missing ? "Install the trigger again" : "Enable the trigger",
    preview: `Writes to ${table} fire rule ${name} again. Those made meanwhile get no job. The table is locked for a moment.`,
    steps: [{ do: "repair-rule", rule: name }],
  };
  return missing ? [repair, remove] : [repair];
}

/** The one that matters most. A rule that has left the config needs no mending, and one that is off misses nothing. */
function worstOf(rule: Rule, problems: RuleProblem[], { now, settings }: Look): RuleProblem | undefined {
  const undeclared = rule.deployed ? problems.find(({ kind }) => kind === "undeclared") : undefined;
  const recent = (at: string | null): boolean =>
    !at || now - Date.parse(at) < settings.engine.findings.failureWindow;
  return undeclared ?? problems.find(({ kind, at }) => kind !== "undeclared" && !rule.off && recent(at));
}

export const ruleBroken: Detector = {
  kind: "rule-broken",
  everyPasses: 2,
  async detect(look) {
    const rules = await look.sql<Rule[]>`
      select name, definition ->> 'table' as "table", definition ->> 'condition' as condition, state = 'inactive' as off,
        exists (
          select from signalbox.node n, (select * from signalbox.deploy order by id desc limit 1) d
          where n.lease_until > now()
            and (n.code_version = d.code_version or d.at < now() - ${DEPLOY_TAKES_MS}::int * interval '1 ms')) as deployed
      from signalbox.rule order by name`;
    if (rules.length === 0) return [];
    const problems = await readRuleProblems(
      look.sql,
      rules.map(({ name }) => name),
    );
    return rules.flatMap((rule): Observation[] => {
      const problem = worstOf(rule, problems.get(rule.name) ?? [], look);
      if (!problem) return [];
      const { name, table, condition } = rule;
      return [
        {
          cause: `rule-broken:${name}`,
          severity: problem.kind === "undeclared" ? "warning" : "critical",
          subject: { type: "rule", name },
          summary: tell(rule, problem),
          evidence: {
            facts: [
              { label: "Table", value: table, format: "code" },
              ...(condition ? [{ label: "Condition", value: condition, format: "code" } as const] : []),
              ...(problem.at ? [{ label: "Latest error", value: problem.at, format: "time" } as const] : []),
            ],
            links: [{ label: "The rule", href: consoleUrl("/rules", { query: { q: name } }) }],
          },
          remedies: remediesFor(rule, problem),
        },
      ];
    });
  },
};
