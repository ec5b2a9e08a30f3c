import type { LateFault } from "@/lib/model/jobs/job";
import { LATE_FAULTS } from "@/lib/model/jobs/late-fault";
import type { ReactNode } from "react";
import { Time } from "../ui";
import { ErrorPanel } from "./error-panel";

export function LateFaults({ faults }: { faults: LateFault[] }): ReactNode {
  return faults.map(({ kind, attempt, node, worker, at, error }, index) => (
    <ErrorPanel
      key={index}
      title={faults.length > 1 ? `Late fault ${index + 1}` : "Late fault"}
      error={error}
    >
      <p className="border-b border-edge px-3 py-2 text-muted">
        After attempt {attempt} had ended, code that it left running {LATE_FAULTS[kind]}, at <Time at={at} />{" "}
        on {node}, {worker}. The attempt's outcome stands.
      </p>
    </ErrorPanel>
  ));
}
