"use client";

import type { ReactNode } from "react";
import { Trends } from "../charts/trends";
import { OverridesPanel } from "../controls/overrides-panel";
import { DrillsPanel } from "../drills/drills-panel";
import { Page } from "../ui/page";
import { Panel } from "../ui/panel";
import { Loaded } from "../ui/states";
import { HeadlineFigures } from "./headline-figures";
import { Problems } from "./problems";
import { SwitchedOffPanel } from "./switched-off";
import { useOverview } from "./use-overview";
import { WorkerGrid } from "./worker-grid";

export function OverviewView(): ReactNode {
  const query = useOverview();
  const overview = query.data;
  return (
    <Page title="Overview">
      {overview ? (
        <>
          <Problems overview={overview} />
          <SwitchedOffPanel items={overview.switchedOff} />
          <OverridesPanel items={overview.overrides} />
          <HeadlineFigures overview={overview} />
        </>
      ) : (
        <Panel flush>
          <Loaded query={query}>{() => null}</Loaded>
        </Panel>
      )}
      <WorkerGrid />
      <Trends />
      <DrillsPanel />
    </Page>
  );
}
