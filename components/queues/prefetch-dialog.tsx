"use client";

import { useState, type ReactNode } from "react";
import type { QueueView } from "@/lib/model/api/queues";
import { api } from "../api/client";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { Field, Input, Radio } from "../ui/field";
import { Time } from "../ui/time";

export function PrefetchDialog({ queue }: { queue: QueueView }): ReactNode {
  const { name, prefetch: current, prefetchChange: change } = queue;
  const [choice, setChoice] = useState<"config" | "auto" | "none" | "fixed">(
    typeof current === "number" ? "fixed" : current,
  );
  const [count, setCount] = useState(typeof current === "number" ? String(current) : "5");
  const prefetch = choice === "config" ? null : choice === "fixed" ? Number(count) : choice;
  const option = (value: typeof choice, label: string, hint: ReactNode): ReactNode => (
    <Radio
      name="prefetch"
      label={label}
      hint={hint}
      checked={choice === value}
      onChange={() => setChoice(value)}
    />
  );
  return (
    <ConfirmDialog
      title={`Prefetch of queue ${name}`}
      confirmLabel="Set prefetch"
      onConfirm={() => api.patch("/queues/:name", { params: { name }, body: { prefetch } })}
      success={`Queue ${name} has prefetch ${prefetch ?? queue.configuredPrefetch}`}
    >
      {option("auto", "Auto", "Batches quick jobs, and takes back what a slow job would strand.")}
      {option(
        "none",
        "None",
        "One job at a time. Nothing is stranded, at the cost of a round trip for each job.",
      )}
      {option(
        "fixed",
        "A fixed number",
        "Each worker is handed that many, and no other worker can have them.",
      )}
      {choice === "fixed" && (
        <Field label="Jobs per worker" className="ml-6">
          <Input
            type="number"
            required
            min={0}
            max={10_000}
            value={count}
            onChange={(event) => setCount(event.target.value)}
            className="w-32"
          />
        </Field>
      )}
      {change &&
        option(
          "config",
          `Back to the config's value: ${queue.configuredPrefetch}`,
          <>
            Overridden by {change.by} at <Time at={change.at} />.
          </>,
        )}
    </ConfirmDialog>
  );
}
