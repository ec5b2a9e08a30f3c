import type { Step } from "@/lib/features/steps/model/api";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../../api/client";
import {
  Code,
  CopyButton,
  Fact,
  Facts,
  JobLink,
  JsonViewer,
  Loaded,
  RelativeTime,
  StateBadge,
  Time,
} from "../../ui";
import { ErrorTrace } from "../error-panel";
import { StackView } from "../stack-view";
import { StepAction } from "./step-action";
import { KIND_NAMES } from "./step-label";
import { isUnderWay } from "./step-rows";
import type { StepsView } from "./steps-view";

function Part({
  title,
  action,
  children,
}: {
  title: ReactNode;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="overflow-clip rounded-md border bg-surface">
      <div className="flex h-8 items-center justify-between border-b pr-1 pl-3 text-xs">
        <h3 className="font-medium">{title}</h3>
        {action}
      </div>
      {children}
    </div>
  );
}

function Result({ value }: { value: unknown }): ReactNode {
  return (
    <Part
      title="Result"
      action={<CopyButton what="step's result" text={() => JSON.stringify(value, null, 2)} />}
    >
      <JsonViewer label="The step's result as JSON" value={value} />
    </Part>
  );
}

/** A result never changes, and may be a megabyte, so it is read once. */
function LargeResult({ id, name }: { id: string; name: string }): ReactNode {
  const query = useQuery({
    queryKey: ["step-result", id, name],
    queryFn: () => api.get("/jobs/:id/steps", { params: { id }, query: { name } }),
    gcTime: 0,
  });
  return (
    <Loaded query={query} rows={2}>
      {({ items }) => <Result value={items[0]?.result} />}
    </Loaded>
  );
}

export function StepDetail({ step, view }: { step: Step; view: StepsView }): ReactNode {
  const { name, kind, state, error, result, keys, dueAt, tries } = step;
  const place = view.placeOf(step);
  const due = state === "retrying" ? "Next try" : kind === "sleep" ? "Ends" : "Times out";
  return (
    <div role="group" aria-label={`Step ${name}`} className="flex flex-col gap-3 border-t bg-canvas p-3">
      <div className="flex flex-wrap items-start justify-between gap-3">
        <Facts className="min-w-0 grow max-md:w-full md:flex md:flex-wrap md:gap-x-8">
          <Fact label={KIND_NAMES[kind]} wide>
            <span translate="no">{step.undoes ?? name}</span>
          </Fact>
          <Fact label="State">
            <StateBadge state={state} />
          </Fact>
          <Fact label="Tries">{kind !== "sleep" && kind !== "receive" && kind !== "job" && tries}</Fact>
          <Fact label="Started">{step.startedAt && <Time at={step.startedAt} />}</Fact>
          <Fact label="Finished">{step.finishedAt && <Time at={step.finishedAt} />}</Fact>
          <Fact label={due}>{isUnderWay(step) && dueAt && <RelativeTime at={dueAt} />}</Fact>
          <Fact label={keys?.length === 1 ? "Key" : "Keys"}>{keys && <Code>{keys.join(", ")}</Code>}</Fact>
          <Fact label="Job">{step.jobId && <JobLink id={step.jobId} />}</Fact>
          <Fact label="Kept from">{step.keptFrom && <JobLink id={step.keptFrom} />}</Fact>
          <Fact label="Ended by">{step.endedBy}</Fact>
          <Fact label="Undo">{step.hasUndo && state === "completed" && "It has one"}</Fact>
        </Facts>
        <StepAction step={step} view={view} />
      </div>
      {place && (
        <Part
          title={
            <>
              {state === "running" ? "Live stack" : "Stack"}, taken <RelativeTime at={place.takenAt} />
            </>
          }
        >
          <StackView stack={place} kept={state !== "running"} />
        </Part>
      )}
      {error && (
        <Part title={state === "failed" ? "Error" : "Error of its last failed try"}>
          <ErrorTrace error={error} label="The step's error and its trace" />
        </Part>
      )}
      {step.resultOmitted ? (
        <LargeResult id={view.job.id} name={name} />
      ) : (
        result !== null && result !== undefined && <Result value={result} />
      )}
    </div>
  );
}
