import { CirclePause, PenOff } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "../ui";
import { useEngineState } from "./use-engine-state";

/** For the header, which stays in sight when the banners have scrolled away. */
export function EngineBadges(): ReactNode {
  const { environment, held, unwritable } = useEngineState() ?? {};
  return (
    <div className="flex min-w-0 items-center gap-1 md:ml-2">
      {environment && (
        <span
          title={`Environment: ${environment}`}
          className="max-w-48 min-w-8 truncate rounded border border-edge px-1.5 text-xs/5 font-semibold"
        >
          {environment}
        </span>
      )}
      {held && (
        <Badge tone="bad" icon={CirclePause} title={held.reason}>
          <span className="max-sm:sr-only">Held</span>
        </Badge>
      )}
      {unwritable && (
        <Badge tone="bad" icon={PenOff} title={unwritable.reason}>
          <span className="max-sm:sr-only">
            {unwritable.cause === "disk-full" ? "Disk full" : "Read-only"}
          </span>
        </Badge>
      )}
    </div>
  );
}
