"use client";

import type { RuleView } from "@/lib/features/rules/model/api";
import { describeKey } from "@/lib/features/rules/model/describe-key";
import { formatCount } from "@/lib/model/text/words";
import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import {
  actionsColumn,
  Badge,
  DialogButton,
  formatRate,
  Link,
  ProgressBar,
  showDuration,
  sortableColumn,
  StateBadge,
  TaskLink,
  Time,
  type Column,
} from "../ui";
import { ActivateRuleDialog } from "./activate-rule-dialog";
import { DeactivateRuleDialog } from "./deactivate-rule-dialog";

function Name({ rule }: { rule: RuleView }): ReactNode {
  return (
    <div className="py-0.5 wrap-anywhere whitespace-normal">
      <Link href={url("/history", { query: { rule: rule.name } })} className="font-medium">
        {rule.name}
      </Link>{" "}
      {rule.problems.length > 0 && (
        <Badge tone="warn" icon={TriangleAlert}>
          Flagged
        </Badge>
      )}
      <div className="text-xs font-normal text-muted">
        {rule.when === "async" ? "async" : `sync, ${rule.when}`}, runs <TaskLink name={rule.task} />
      </div>
    </div>
  );
}

function FiresOn({ rule }: { rule: RuleView }): ReactNode {
  const { on, columns, table, condition, select, when, firesOnReplicated, problems } = rule;
  // With no working trigger, nothing fires it, and its notice says so.
  const localOnly =
    when === "async" && !firesOnReplicated && !problems.some(({ kind }) => kind.startsWith("trigger-"));
  const writes = on.map((op) => (op === "update" && columns ? `update of ${columns.join(", ")}` : op));
  return (
    <div className="py-0.5 wrap-anywhere whitespace-normal">
      {table} <span className="text-muted">on {writes.join(" or ")}</span>
      {condition && <code className="block font-mono text-xs text-muted">{condition}</code>}
      {rule.key && <div className="text-xs text-muted">Key: {describeKey(rule)}</div>}
      {select && <div className="text-xs text-muted">Payload: {select.join(", ")}</div>}
      {localOnly && <div className="text-xs text-muted">Replicated rows cannot fire it</div>}
    </div>
  );
}

function State({ rule: { state, stateChange } }: { rule: RuleView }): ReactNode {
  return (
    <>
      <StateBadge state={state} />
      {state !== "active" && stateChange && (
        <div className="text-xs wrap-anywhere whitespace-normal text-muted">
          by {stateChange.by}, <Time at={stateChange.at} />
        </div>
      )}
    </>
  );
}

function jobCount(view: string, rule: string, count: string): ReactNode {
  if (count === "0") return <span className="text-muted">0</span>;
  return <Link href={url(view, { query: { rule } })}>{count}</Link>;
}

const showRunning = (count: number, { name }: RuleView): ReactNode =>
  jobCount("/transactions", name, formatCount(count));
const showWaiting = (count: number, { name, waiting }: RuleView): ReactNode =>
  jobCount("/triggers", name, formatCount(count, waiting.capped));
const showRate = (perMinute: number): string => `${formatRate(perMinute)}/min`;

function showShare(share: number, { name }: RuleView): ReactNode {
  const percent = share * 100;
  return (
    <span className="inline-flex items-center gap-2">
      <span className="w-8">
        <ProgressBar label={`Share of worker time of ${name}`} percent={percent} />
      </span>
      <span className="w-10 text-right">{percent > 0 && percent < 0.5 ? "< 1" : Math.round(percent)}%</span>
    </span>
  );
}

function Actions({ rule: { name, state, running, waiting } }: { rule: RuleView }): ReactNode {
  // A rule that was switched off without a kill or a purge may need them after all.
  const canDeactivate = state !== "inactive" || running + waiting.count > 0;
  const verb = state === "inactive" ? "Stop jobs" : "Deactivate";
  return (
    <div className="flex flex-wrap justify-end gap-1.5">
      {state !== "active" && (
        <DialogButton size="sm" aria-label={`Activate ${name}`} dialog={<ActivateRuleDialog name={name} />}>
          Activate
        </DialogButton>
      )}
      {canDeactivate && (
        <DialogButton
          size="sm"
          variant="danger"
          aria-label={`${verb} ${name}`}
          dialog={<DeactivateRuleDialog name={name} />}
        >
          {verb}
        </DialogButton>
      )}
    </div>
  );
}

export const RULE_COLUMNS: Column<RuleView>[] = [
  { header: "Rule", minWidth: 160, sortBy: (rule) => rule.name, cell: (rule) => <Name rule={rule} /> },
  {
    header: "Fires on",
    minWidth: 150,
    phone: "unlabelled",
    sortBy: (rule) => rule.table,
    cell: (rule) => <FiresOn rule={rule} />,
  },
  {
    header: "State",
    width: 112,
    phone: "unlabelled",
    sortBy: (rule) => rule.state,
    cell: (rule) => <State rule={rule} />,
  },
  sortableColumn("Running", 72, (rule) => rule.running, showRunning),
  sortableColumn("Waiting", 72, (rule) => rule.waiting.count, showWaiting),
  sortableColumn("Rate", 80, ({ stats }) => stats.perMinute, showRate),
  sortableColumn("p50", 76, ({ stats }) => stats.p50Ms, showDuration),
  sortableColumn("p95", 76, ({ stats }) => stats.p95Ms, showDuration),
  sortableColumn("Worker time", 100, ({ stats }) => stats.workerShare, showShare),
  actionsColumn(104, (rule) => <Actions rule={rule} />),
];
