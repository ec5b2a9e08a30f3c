"use client";

import type { ReactNode } from "react";
import { Trends } from "../charts/trends";
import { OverridesPanel } from "../controls/overrides-panel";
import { DrillsPanel } from "../drills/drills-panel";
import { DrillsUnderWay } from "../drills/drills-under-way";
import { OpenFindings } from "../findings/open-findings";
import { FirstJobPanel } from "../first-job/first-job-panel";
import { LoadedPanel, Page } from "../ui";
import { AllClear } from "./all-clear";
import { HeadlineFigures } from "./headline-figures";
import { SwitchedOffPanel } from "./switched-off";
import { useOverview } from "./use-overview";
import { WorkerGrid } from "./worker-grid";

export function OverviewView(): ReactNode {
  const query = useOverview();
  const overview = query.data;
  return (
    <Page title="Overview">
      <OpenFindings whenClear={(muted) => <AllClear overview={overview} muted={muted} />} />
      {overview?.everEnqueued === false && <FirstJobPanel />}
      <DrillsUnderWay />
      {overview ? (
        <>
          <SwitchedOffPanel items={overview.switchedOff} />
          <OverridesPanel items={overview.overrides} />
          <HeadlineFigures overview={overview} />
        </>
      ) : (
        <LoadedPanel query={query} rows={2} />
      )}
      <WorkerGrid />
      <Trends />
      <DrillsPanel />
    </Page>
  );
}
