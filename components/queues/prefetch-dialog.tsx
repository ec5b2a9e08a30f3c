"use client";

import type { QueueView } from "@/lib/features/queues/model/queues";
import { readWholeNumber } from "@/lib/model/text/typed-input";
import type { ReactNode } from "react";
import { useEdit } from "../api/use-edit";
import { patchControls } from "../controls/patch-controls";
import { receiptOf } from "../controls/receipt";
import { ConfirmDialog, Dialog, Field, Loaded, Notice, NumberInput, Radio, RadioGroup, Time } from "../ui";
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

type Choice = "config" | "auto" | "none" | "fixed";

function PrefetchForm({ queue }: { queue: QueueView }): ReactNode {
  const { name, prefetch: current, prefetchChange: change } = queue;
  const edit = useEdit(
    { prefetch: current },
    {
      "prefetch.choice": (typeof current === "number" ? "fixed" : current) as Choice,
      "prefetch.count": typeof current === "number" ? String(current) : "5",
    },
  );
  const { "prefetch.choice": choice, "prefetch.count": count } = edit.form;

  async function save(): Promise<string> {
    const prefetch =
      choice === "config" ? null : choice === "fixed" ? readWholeNumber(count, "prefetch.count") : choice;
    await edit.save((expected) => patchControls("queue", name, { prefetch, expected }));
    return receiptOf(`Queue ${name}`, edit.expected, { prefetch: prefetch ?? queue.configuredPrefetch });
  }

  const option = (value: Choice, label: string, hint: ReactNode): ReactNode => (
    <Radio
      name="prefetch"
      label={label}
      hint={hint}
      checked={choice === value}
      onChange={() => edit.change({ "prefetch.choice": value })}
    />
  );
  return (
    <ConfirmDialog
      title={`Prefetch of queue ${name}`}
      confirmLabel="Set prefetch"
      disabled={edit.touched.length === 0}
      onConfirm={save}
      success={(receipt) => receipt}
    >
      <RadioGroup label="Prefetch">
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
          <Field label="Jobs per worker" name="prefetch.count" className="ml-6">
            <NumberInput
              required
              value={count}
              onChange={(event) =>
                edit.change({ "prefetch.choice": "fixed", "prefetch.count": event.target.value })
              }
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
      </RadioGroup>
    </ConfirmDialog>
  );
}
