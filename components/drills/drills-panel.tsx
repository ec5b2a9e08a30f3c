"use client";

import { useQuery } from "@tanstack/react-query";
import { Inbox } from "lucide-react";
import type { ReactNode } from "react";
import type { Page } from "@/lib/model/api/common";
import type { DrillView } from "@/lib/model/api/drills";
import type { Session } from "@/lib/model/api/session";
import { api } from "../api/client";
import { useLive } from "../api/use-live";
import { Button } from "../ui/button";
import { showDialog } from "../ui/dialog";
import { Panel } from "../ui/panel";
import { Loaded } from "../ui/states";
import { ArrivalsDialog } from "./arrivals-dialog";
import { DrillCard } from "./drill-card";

/** Renders nothing outside the demo. */
export function DrillsPanel(): ReactNode {
  const session = useQuery({ queryKey: ["session"], queryFn: () => api.get<Session>("/session") }).data;
  const drills = useLive<Page<DrillView>>("/drills", { enabled: session?.demo === true });
  if (!session?.demo) return null;

  const arrivals = (
    <Button size="sm" icon={Inbox} onClick={() => showDialog(<ArrivalsDialog />)}>
      What arrived
    </Button>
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
