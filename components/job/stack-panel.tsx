import type { Attempt } from "@/lib/model/jobs/job";
import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { Button, Loaded, Notice, Panel, RelativeTime, Time } from "../ui";
import { StackView } from "./stack-view";
import { useLiveStack } from "./use-live-stack";

export function StackPanel({ jobId, attempt }: { jobId: string; attempt: Attempt }): ReactNode {
  const { stack, outcome } = attempt;
  if (outcome === null) return <LiveStack jobId={jobId} startedAt={attempt.startedAt} />;
  if (!stack) return null;
  const moment = outcome === "timeout" ? "timeout" : outcome === "killed" ? "kill" : "end";
  return (
    <Panel
      title={`Stack at the ${moment}`}
      note={
        <>
          Taken at <Time at={stack.takenAt} />
        </>
      }
      flush
    >
      <StackView stack={stack} kept />
    </Panel>
  );
}

function LiveStack({ jobId, startedAt }: { jobId: string; startedAt: string }): ReactNode {
  const query = useLiveStack(jobId, startedAt);
  const again = (
    <Button
      size="sm"
      icon={RefreshCw}
      needs="viewer"
      busy={query.isFetching}
      onClick={() => void query.refetch()}
    >
      Take again
    </Button>
  );
  return (
    <Panel
      title="Live stack"
      note={
        query.data && (
          <>
            Taken <RelativeTime at={query.data.takenAt} />
          </>
        )
      }
      actions={again}
      flush
    >
      {query.data && query.error && (
        <Notice inset tone="bad">
          {query.error.message}
        </Notice>
      )}
      <Loaded query={query} rows={8}>
        {(stack) => <StackView stack={stack} />}
      </Loaded>
    </Panel>
  );
}
