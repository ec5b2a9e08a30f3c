import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../../api/client";
import { useAction } from "../../api/use-action";
import { Button } from "../../ui";

export function RunNowButton({ id, compact }: { id: string; compact?: boolean }): ReactNode {
  const runNow = useAction(() => api.post("/jobs/:id/run-now", { params: { id } }), {
    success: `Job #${id} is due now`,
  });
  return (
    <Button
      size={compact ? "sm" : "md"}
      aria-label="Run now"
      icon={Play}
      busy={runNow.busy}
      onClick={() => runNow.run()}
    >
      {!compact && "Run now"}
    </Button>
  );
}
