import type { WaitingFor } from "@/lib/model/jobs/job";
import type { WaitReason } from "@/lib/model/states";
import type { ReactNode } from "react";
import { jobUrl, taskUrl, url } from "../api/url";
import { Badge, Link, sentenceCase, type Tone } from "../ui";

export function toneOfWait(reason: WaitReason): Tone {
  if (reason === "no-node" || reason === "unwritable") return "bad";
  return reason === "paused" || reason === "held" || reason === "pool-full" ? "warn" : "neutral";
}

export function WaitingReason({ reason, message, cause }: WaitingFor): ReactNode {
  return (
    <span className="wrap-anywhere whitespace-normal">
      <Badge tone={toneOfWait(reason)}>{sentenceCase(reason)}</Badge>{" "}
      <span className="ml-1 text-muted">
        {cause ? <Link href={causeUrl(cause)}>{message}</Link> : message}
      </span>
    </span>
  );
}

/** The view where the thing that holds a job can be changed. */
export function causeUrl({ kind, name }: NonNullable<WaitingFor["cause"]>): string {
  if (kind === "job") return jobUrl(name);
  if (kind === "rule") return url("/rules", { query: { q: name } });
  if (kind === "task") return taskUrl(name);
  if (kind === "queue") return url("/queues", { query: { q: name } });
  if (kind === "engine") return `${url("/queues")}#limits`;
  return url("/workers", { query: { [kind]: name } });
}
