import { previewed, type Offer, type RemedyStep } from "../../findings";
import type { RetryAction } from "../deliveries/steer-retries";

type Dismissal = Omit<RemedyStep<"dismiss-deliveries">, "do">;

/** The step that runs a bulk action on the deliveries that match a filter. */
export function bulkStep(
  action: "rerun" | RetryAction,
  filter: Record<string, unknown>,
  options?: { latestOnly: true },
): RemedyStep {
  return { do: "bulk", request: { target: "deliveries", action, filter, ...(options && { options }) } };
}

export function leaveUnsent(deliveries: string, dismissal: Dismissal): Offer {
  const verb = dismissal.state === "failed" ? "rerun" : "run";
  const note = `Nothing is sent. They stay in Deliveries, where you can still ${verb} them.`;
  return {
    id: "dismiss-deliveries",
    label: "Leave them unsent",
    ...previewed(`Stop reporting ${deliveries}`, note),
    steps: [{ do: "dismiss-deliveries", ...dismissal }],
  };
}
