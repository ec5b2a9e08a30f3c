import type { Change } from "@/lib/model/api/common";
import { formatControl, type ControlValue } from "@/lib/model/config/controls";
import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Button, formatTime, Time } from "../ui";

interface Overridden {
  change: Change | null;
  configured: ControlValue;
}

/** Beside a value that overrides the config. */
export function ChangedBadge({ change, configured }: Overridden): ReactNode {
  if (!change) return null;
  const title = `The config has ${formatControl(configured)}. Changed by ${change.by} at ${formatTime(change.at)}`;
  return (
    <Badge tone="busy" title={title}>
      Changed
    </Badge>
  );
}

/** Under a field: what the config says, and a way to put that back in the field. */
export function ConfigHint({ change, configured, onUse }: Overridden & { onUse: () => void }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-1 text-xs text-muted">
      <p className="grow">
        The config has {formatControl(configured)}.{" "}
        {change && (
          <>
            Changed by {change.by} at <Time at={change.at} />.
          </>
        )}
      </p>
      {change && (
        <Button size="sm" icon={Undo2} onClick={onUse}>
          Use the config’s
        </Button>
      )}
    </div>
  );
}
