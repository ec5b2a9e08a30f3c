"use client";

import { Plus } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { CalendarsPanel } from "../calendars/calendars-panel";
import { SharedSchedulesPanel } from "../calendars/shared-schedules-panel";
import { Button, Page, Segments } from "../ui";
import { NewReport, OpenedReport } from "./opened-report";
import { ReportsPanel } from "./reports-panel";
import { useOpened } from "./use-opened";

const TABS = [
  { value: "reports", label: "Reports", Content: ReportsPanel },
  { value: "calendars", label: "Calendars", Content: CalendarsPanel },
  { value: "schedules", label: "Shared schedules", Content: SharedSchedulesPanel },
] as const;
const TAB_PARSER = parseAsStringLiteral(TABS.map(({ value }) => value)).withDefault("reports");

export function ReportsView(): ReactNode {
  const [tab, setTab] = useQueryState("tab", TAB_PARSER);
  const [opened, open] = useOpened();
  const status = useLive("/reports").data?.savedReports;
  if (opened === "new") return <NewReport />;
  if (opened) return <OpenedReport key={opened.name} name={opened.name} />;

  const { Content } = TABS.find(({ value }) => value === tab) ?? TABS[0];
  const add = tab === "reports" && status?.on && (
    <Button variant="primary" needs="analyst" icon={Plus} onClick={() => open("new")}>
      New report
    </Button>
  );
  return (
    <Page
      title="Reports"
      description="What subscriptions send, and the days on which they send it."
      actions={add}
    >
      <div className="flex">
        <Segments label="Section" options={TABS} value={tab} onChange={(value) => void setTab(value)} />
      </div>
      <Content />
    </Page>
  );
}
