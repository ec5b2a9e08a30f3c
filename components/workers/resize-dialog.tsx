"use client";

import { useState, type ReactNode } from "react";
import { FOREGROUND } from "@/lib/model/sync";
import { ConfigHint } from "../controls/config-hint";
import { patchControls } from "../controls/patch-controls";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { Field, Input } from "../ui/field";
import { plural } from "../ui/format";
import { Notice } from "../ui/notice";
import { Loaded } from "../ui/states";
import { usePools } from "./use-nodes";

export function ResizeDialog({ name }: { name: string }): ReactNode {
  const pools = usePools();
  const pool = pools.data?.items.find((candidate) => candidate.name === name);
  // Only what is touched is sent.
  const [typed, setTyped] = useState<{ workers?: string; burst?: string }>({});
  const patch = Object.fromEntries(Object.entries(typed).map(([setting, text]) => [setting, Number(text)]));
  const size = typed.workers ?? String(pool?.workers);
  const shared = name === FOREGROUND;
  return (
    <ConfirmDialog
      title={`Resize pool ${name}`}
      confirmLabel="Resize pool"
      disabled={Object.keys(typed).length === 0}
      onConfirm={() => patchControls("pool", name, patch)}
      success={`Pool ${name} has ${plural(Number(size), "worker")} ${shared ? "in all" : "on each node"}`}
    >
      <Loaded query={pools} rows={2}>
        {() =>
          pool ? (
            <>
              <Field
                label={shared ? "Semaphores, shared among the nodes" : "Workers on each node"}
                hint="It takes effect at once and outlasts restarts. A busy worker finishes its job first."
              >
                <Input
                  type="number"
                  required
                  autoFocus
                  min={0}
                  max={256}
                  value={size}
                  onChange={(event) => setTyped({ ...typed, workers: event.target.value })}
                  className="w-32"
                />
              </Field>
              <ConfigHint
                change={pool.workersChange}
                configured={pool.configuredWorkers}
                onUse={() => setTyped({ ...typed, workers: String(pool.configuredWorkers) })}
              />
              <Field
                label="Burst workers"
                hint="Extra workers for tasks that a full pool keeps waiting, one to each task."
                className="border-t pt-3"
              >
                <Input
                  type="number"
                  required
                  min={0}
                  max={64}
                  value={typed.burst ?? pool.burst}
                  onChange={(event) => setTyped({ ...typed, burst: event.target.value })}
                  className="w-32"
                />
              </Field>
              <ConfigHint
                change={pool.burstChange}
                configured={pool.configuredBurst}
                onUse={() => setTyped({ ...typed, burst: String(pool.configuredBurst) })}
              />
              {name === "lightweight" && (
                <Notice>While this pool has no workers, lightweight tasks run in their queues' pools.</Notice>
              )}
              {size === "0" && name !== "lightweight" && pool.tasks.length > 0 && (
                <Notice tone="warn">
                  With no workers, the jobs of these tasks will wait: {pool.tasks.join(", ")}.
                </Notice>
              )}
              {size === "0" && pool.queues.length > 0 && (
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
    </ConfirmDialog>
  );
}
