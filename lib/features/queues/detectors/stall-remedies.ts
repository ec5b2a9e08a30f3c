import { ENGINE } from "../../../config/settings";
import { jobHref, type Offer, type Pass, type RemedyStep } from "../../findings";
import type { WaitingLane } from "../../nodes";
import { addWorkers, raiseLimit } from "./room-remedies";

/** Undoes whatever holds a lane back. `jobs` is their number in words. */
export function stallRemedies(pass: Pass, { why, queue, task, pool }: WaitingLane, jobs: string): Offer[] {
  const { kind, name = "" } = why.cause ?? {};
  if (why.reason === "paused" && (kind === "queue" || kind === "task" || kind === "node")) {
    const step: RemedyStep =
      kind === "node"
        ? { do: "control-node", node: name, action: "resume" }
        : { do: "change", kind, name, patch: { paused: false } };
    const preview = `Resume ${kind} ${name}, so that ${jobs} can start.`;
    return [{ id: "resume", label: `Resume the ${kind}`, preview, steps: [step] }];
  }
  if (why.reason === "held") {
    const preview = `If ${jobs} should start here, use Release at the top of the console, or run signalbox engine release.`;
    return [{ id: "release", label: "Release the engine", preview }];
  }
  if (kind === "job") {
    const preview = `Jobs of one key run in order, and job ${name} comes first. Run it now, or cancel it.`;
    return [{ id: "see-first-job", label: `Open job ${name}`, preview, href: jobHref(name) }];
  }
  if (why.reason === "queue-limit") return raiseLimit(pass, "queue", queue);
  if (why.reason === "global-limit") return raiseLimit(pass, "engine", ENGINE);
  return why.reason === "pool-full" ? addWorkers(pass, pool ?? "") : raiseLimit(pass, "task", task);
}
