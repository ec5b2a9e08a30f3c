"use client";

import { RULE_STATS_MINUTES, type RuleView } from "@/lib/features/rules/model/api";
import { RULE_STATES } from "@/lib/model/states";
import { holdsText } from "@/lib/model/text/search-text";
import { plural } from "@/lib/model/text/words";
import { Zap } from "lucide-react";
import type { ReactNode } from "react";
import { RelatedFindings } from "../findings/related-findings";
import { isAboutJob } from "../findings/use-findings";
import {
  Code,
  DataTable,
  EmptyList,
  FilterBar,
  Loaded,
  Page,
  Pager,
  Panel,
  SearchFilter,
  SelectFilter,
  sentenceCase,
  useFilters,
} from "../ui";
import { RULE_COLUMNS } from "./rule-columns";
import { RuleProblems } from "./rule-problems";
import { useRules } from "./use-rules";

const STATE_OPTIONS = RULE_STATES.map((state) => ({ value: state, label: sentenceCase(state) }));

function matches(rule: RuleView, { q = "", state }: { q?: string; state?: string }): boolean {
  const text = [rule.name, rule.table, rule.task, rule.condition].join("\n");
  return holdsText(text, q) && (!state || rule.state === state);
}

export function RulesView(): ReactNode {
  const filters = useFilters(["q", "state"]);
  const query = useRules(filters.cursor);
  const rules = query.data?.items.filter((rule) => matches(rule, filters.values));
  const empty = (
    <EmptyList filters={filters} icon={Zap} title="There are no rules">
      A rule runs a task when a row of one of your tables changes. Add one to <Code>rules</Code> in{" "}
      <Code>signalbox.config.ts</Code> and restart the node.
    </EmptyList>
  );

  return (
    <Page
      title="Rules"
      description="Tasks that run when a row changes. They are written in the config, and switched here."
    >
      <FilterBar filters={filters}>
        <SearchFilter filters={filters} name="q" label="Search name, table, task or condition" />
        <SelectFilter filters={filters} name="state" label="State" options={STATE_OPTIONS} />
      </FilterBar>
      <RelatedFindings
        about={(finding) =>
          rules?.some(({ name, task }) => isAboutJob(finding, { rule: name, task })) ?? false
        }
      />
      {rules?.map((rule) => (
        <RuleProblems key={rule.name} rule={rule} />
      ))}
      <Panel
        flush
        title={rules ? plural(rules.length, "rule") : "Rules"}
        note={`Rate, durations and share of busy worker time cover the last ${RULE_STATS_MINUTES} min`}
      >
        <Loaded query={query}>
          {({ nextCursor }) => (
            <>
              <DataTable label="Rules" columns={RULE_COLUMNS} rows={rules ?? []} rowId="name" empty={empty} />
              <Pager filters={filters} nextCursor={nextCursor} />
            </>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
