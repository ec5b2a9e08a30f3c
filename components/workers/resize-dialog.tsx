"use client";

import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { Checkbox, Field, Input } from "../ui/field";
import { plural } from "../ui/format";
import { Notice } from "../ui/notice";
import { Loaded } from "../ui/states";
import { Time } from "../ui/time";
import { usePools } from "./use-nodes";

export function ResizeDialog({ name }: { name: string }): ReactNode {
  const pools = usePools();
  const pool = pools.data?.items.find((candidate) => candidate.name === name);
  const [typed, setTyped] = useState<string | null>(null);
  const [reset, setReset] = useState(false);
  const size = reset ? String(pool?.configuredWorkers) : (typed ?? String(pool?.workers));
  return (
    <ConfirmDialog
      title={`Resize pool ${name}`}
      confirmLabel="Resize pool"
      disabled={!pool}
      onConfirm={() =>
        api.patch("/pools/:name", { params: { name }, body: { workers: reset ? null : Number(size) } })
      }
      success={`Pool ${name} has ${plural(Number(size), "worker")} on each node`}
    >
      <Loaded query={pools} rows={2}>
        {() =>
          pool ? (
            <>
              <Field
                label="Workers on each node"
                hint="It takes effect at once and outlasts restarts. A busy worker finishes its job first."
              >
                <Input
                  type="number"
                  required
                  autoFocus
                  min={0}
                  max={256}
                  disabled={reset}
                  value={size}
                  onChange={(event) => setTyped(event.target.value)}
                  className="w-32"
                />
              </Field>
              {pool.workersChange && (
                <Checkbox
                  label={`Back to the config's value: ${pool.configuredWorkers}`}
                  hint={
                    <>
                      Overridden by {pool.workersChange.by} at <Time at={pool.workersChange.at} />.
                    </>
                  }
                  checked={reset}
                  onChange={(event) => setReset(event.target.checked)}
                />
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
