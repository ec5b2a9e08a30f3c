"use client";

import { IO_POOL } from "@/lib/model/nodes/pools";
import { FOREGROUND } from "@/lib/model/sync";
import { readWholeNumber } from "@/lib/model/text/typed-input";
import type { ReactNode } from "react";
import { useEdit } from "../api/use-edit";
import { ConfigHint } from "../controls/config-hint";
import { describeChanges } from "../controls/describe-changes";
import { EditDialog } from "../controls/edit-dialog";
import { patchControls } from "../controls/patch-controls";
import { Field, Loaded, Notice, NumberInput } from "../ui";
import { usePools } from "./use-nodes";

export function ResizeDialog({ name }: { name: string }): ReactNode {
  const pools = usePools();
  const pool = pools.data?.items.find((candidate) => candidate.name === name);
  const stored = pool && { workers: pool.workers, burst: pool.burst };
  const filled = { workers: String(pool?.workers), burst: String(pool?.burst) };
  const { form, change, bind, touched, ...edit } = useEdit(stored, filled);
  const shared = name === FOREGROUND;
  const none = /^\s*0+\s*$/.test(form.workers);

  async function save(): Promise<string> {
    const patch = Object.fromEntries(touched.map((field) => [field, readWholeNumber(form[field], field)]));
    await edit.save((expected) => patchControls("pool", name, { ...patch, expected }));
    const labels = { workers: shared ? "semaphores in all" : "workers on each node", burst: "burst workers" };
    return describeChanges(`Pool ${name}`, edit.expected, patch, labels);
  }

  return (
    <EditDialog title={`Resize pool ${name}`} confirmLabel="Resize pool" changed={touched} onConfirm={save}>
      <Loaded query={pools} rows={2}>
        {() =>
          pool ? (
            <>
              <Field
                name="workers"
                label={shared ? "Semaphores, shared among the nodes" : "Workers on each node"}
                hint="It takes effect at once and outlasts restarts. A busy worker finishes its job first."
              >
                <NumberInput required autoFocus {...bind("workers")} className="w-32" />
              </Field>
              <ConfigHint
                change={pool.workersChange}
                configured={pool.configuredWorkers}
                onUse={() => change({ workers: String(pool.configuredWorkers) })}
              />
              <Field
                label="Burst workers"
                name="burst"
                hint="Extra workers for tasks that a full pool keeps waiting, one to each task."
                className="border-t pt-3"
              >
                <NumberInput required {...bind("burst")} className="w-32" />
              </Field>
              <ConfigHint
                change={pool.burstChange}
                configured={pool.configuredBurst}
                onUse={() => change({ burst: String(pool.configuredBurst) })}
              />
              {name === "lightweight" && (
                <Notice>While this pool has no workers, lightweight tasks run in their queues' pools.</Notice>
              )}
              {name === IO_POOL && (
                <Notice>
                  While this pool has no workers, tasks with io run where they would without it.
                </Notice>
              )}
              {none && name !== "lightweight" && name !== IO_POOL && pool.tasks.length > 0 && (
                <Notice tone="warn">
                  With no workers, the jobs of these tasks will wait: {pool.tasks.join(", ")}.
                </Notice>
              )}
              {none && pool.queues.length > 0 && (
                <Notice tone="warn">
                  With no workers, the jobs of these queues will wait: {pool.queues.join(", ")}.
                </Notice>
              )}
            </>
          ) : (
            <Notice>The current config has no such pool.</Notice>
          )
        }
      </Loaded>
    </EditDialog>
  );
}
