"use client";

import { useState, type ReactNode } from "react";
import type { QueueView } from "@/lib/model/api/queues";
import { patchControls } from "../controls/patch-controls";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { Dialog } from "../ui/dialog";
import { Field, Input, Radio } from "../ui/field";
import { Notice } from "../ui/notice";
import { Loaded } from "../ui/states";
import { Time } from "../ui/time";
import { useQueues } from "./use-queues";

export function PrefetchDialog({ name }: { name: string }): ReactNode {
  const query = useQueues();
  const queue = query.data?.items.find((each) => each.name === name);
  if (queue) return <PrefetchForm queue={queue} />;
  return (
    <Dialog title={`Prefetch of queue ${name}`}>
      <Loaded query={query} rows={4}>
        {() => <Notice>No config has declared this queue.</Notice>}
      </Loaded>
    </Dialog>
  );
}

function PrefetchForm({ queue }: { queue: QueueView }): ReactNode {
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
      onConfirm={() =>
        patchControls("queue", name, prefetch === null ? { reset: ["prefetch"] } : { prefetch })
      }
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
