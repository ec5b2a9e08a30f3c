"use client";

import { Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { DialogButton, Loaded, Panel } from "../ui";
import { ArrivalsDialog } from "./arrivals-dialog";
import { DrillCard } from "./drill-card";
import { useDrills } from "./use-drills";

/** Renders nothing outside the demo. */
export function DrillsPanel(): ReactNode {
  const drills = useDrills();
  if (!drills) return null;

  const arrivals = (
    <DialogButton size="sm" icon={Inbox} dialog={<ArrivalsDialog />}>
      What arrived
    </DialogButton>
  );
  return (
    <Panel flush title="Drills" note="Break the demo with real jobs, then put it right" actions={arrivals}>
      <Loaded query={drills} rows={3}>
        {({ items }) => (
          <ul className="-mr-px -mb-px grid grid-cols-[repeat(auto-fit,minmax(16rem,1fr))]">
            {items.map((drill) => (
              <DrillCard key={drill.name} drill={drill} />
            ))}
          </ul>
        )}
      </Loaded>
    </Panel>
  );
}
