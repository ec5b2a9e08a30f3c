import type { Step } from "@/lib/features/steps/model/api";
import { ownFrame } from "@/lib/model/jobs/step-at-line";
import { listed, plural } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { JobLink, RelativeTime } from "../../ui";
import type { StepPlace } from "./use-step-places";

const PREVIEW = 120;

export function LiveLine({ place }: { place: StepPlace }): ReactNode {
  const frame = ownFrame(place);
  const { source } = place;
  const text = source?.lines[source.line - source.firstLine]?.trim();
  if (!frame) return null;
  return (
    <span translate="no" title={text} className="font-mono">
      <span className="font-semibold text-busy">
        {frame.file.split("/").at(-1)}:{frame.line}
      </span>{" "}
      <span className="text-ink">{text}</span>
    </span>
  );
}

function waitOf({ kind, keys, dueAt }: Step): ReactNode {
  const due = dueAt && <RelativeTime at={dueAt} />;
  if (kind === "sleep") return <>Sleep ends {due}</>;
  if (kind !== "receive") return null;
  return (
    <>
      Waits for <code className="font-mono text-ink">{listed(keys ?? [])}</code>
      {due && <>, times out {due}</>}
    </>
  );
}

function outcomeOf({ kind, result, resultOmitted, endedBy, tries }: Step): ReactNode {
  if (endedBy && (kind === "sleep" || kind === "receive")) return `Ended by ${endedBy}`;
  if (kind === "sleep") return "Slept";
  if (kind === "receive" && result && typeof result === "object" && "timedOut" in result) return "Timed out";
  const value = result !== null && result !== undefined && JSON.stringify(result).slice(0, PREVIEW);
  return (
    <>
      {tries > 1 && `${plural(tries, "try", "tries")}${value || resultOmitted ? ": " : ""}`}
      {resultOmitted ? "A large result" : <code className="font-mono">{value}</code>}
    </>
  );
}

function noteOf(step: Step, place: StepPlace | undefined): ReactNode {
  const { state, error, dueAt, tries } = step;
  const message = error && (
    <span title={error.message} className="text-bad">
      {error.message || error.name}
    </span>
  );
  switch (state) {
    case "running":
      return place ? <LiveLine place={place} /> : tries > 1 ? `Running, try ${tries}` : "Running";
    case "waiting":
      return waitOf(step);
    case "retrying":
      return (
        <>
          Try {tries + 1} {dueAt && <RelativeTime at={dueAt} />}: {message}
        </>
      );
    case "failed":
      return (
        <>
          {tries > 1 && `${plural(tries, "try", "tries")}: `}
          {message}
        </>
      );
    case "completed":
      return outcomeOf(step);
    case "pending":
      return "Not reached yet";
    case "cancelled":
      return "Cancelled";
    case "undone":
      return "Undone";
  }
}

/** The one thing to know of a step, on one line. */
export function StepNote({ step, place }: { step: Step; place: StepPlace | undefined }): ReactNode {
  return (
    <>
      {step.keptFrom && (
        <span className="mr-2">
          Kept from <JobLink id={step.keptFrom} />
        </span>
      )}
      {step.jobId && (
        <span className="mr-2">
          Job <JobLink id={step.jobId} />
        </span>
      )}
      {noteOf(step, place)}
    </>
  );
}
