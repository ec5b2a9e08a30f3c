"use client";

import type { DrillView } from "@/lib/demo/model";
import { FlaskConical, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { url } from "../api/url";
import { useAction } from "../api/use-action";
import { Button, Link } from "../ui";
import { useDrills } from "./use-drills";

function UnderWay({ drill: { name, title, status, cure, mend, view } }: { drill: DrillView }): ReactNode {
  const mending = useAction(() => api.post("/drills/:name/mend", { params: { name } }), { success: "Done." });
  return (
    <li className="flex flex-wrap items-center gap-x-4 gap-y-1.5 px-3 py-2">
      <p className="min-w-0 grow basis-72">
        <FlaskConical aria-hidden className="mr-1.5 inline size-3.5 align-[-2px] text-muted" />
        <strong>Drill “{title}”:</strong> {status}. <span className="text-muted">{cure}</span>{" "}
        <span className="whitespace-nowrap text-muted">
          See <Link href={url(view.path)}>{view.label}</Link>.
        </span>
      </p>
      {mend && (
        <Button size="sm" icon={Wrench} busy={mending.busy} onClick={() => mending.run()}>
          {mend}
        </Button>
      )}
    </li>
  );
}

/** Stands beside the findings, since the drills' own panel is a screen below them. */
export function DrillsUnderWay(): ReactNode {
  const drills = useDrills()?.data?.items.filter(({ status }) => status !== null) ?? [];
  if (drills.length === 0) return null;
  return (
    <ul aria-label="Drills under way" className="divide-y rounded-lg border border-dashed border-edge">
      {drills.map((drill) => (
        <UnderWay key={drill.name} drill={drill} />
      ))}
    </ul>
  );
}
