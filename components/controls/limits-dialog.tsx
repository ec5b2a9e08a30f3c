"use client";

import { useState, type ReactNode } from "react";
import type { Page } from "@/lib/model/api/common";
import type { ControlPatch, LimitsView } from "@/lib/model/api/controls";
import { durationText } from "@/lib/model/duration";
import type { RateLimit } from "@/lib/model/settings";
import { useLive } from "../api/use-live";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { Field, Input } from "../ui/field";
import { formatCount } from "../ui/format";
import { Notice } from "../ui/notice";
import { Loaded } from "../ui/states";
import { ConfigHint } from "./config-hint";
import { patchControls } from "./patch-controls";
import { useEngine } from "./use-controls";

/** An empty one is no limit. */
function LimitInput({ value, onChange }: { value: string; onChange: (text: string) => void }): ReactNode {
  return (
    <Input
      type="number"
      min={1}
      max={1_000_000}
      placeholder="No limit"
      value={value}
      onChange={(event) => onChange(event.target.value)}
      className="w-32"
    />
  );
}

const textOf = (limit: number | null | undefined): string => String(limit ?? "");
const limitOf = (text: string): number | null => (text === "" ? null : Number(text));

function rateTextOf(limit: RateLimit | null | undefined): { max: string; per: string } {
  return { max: textOf(limit?.max), per: durationText(limit?.per ?? 1000) };
}

export function LimitsDialog({ kind, name }: { kind: "queue" | "task"; name: string }): ReactNode {
  type Item = LimitsView & { name: string; concurrencyKey?: string | null };
  const query = useLive<Page<Item>>(`/${kind}s`, { query: { limit: 1000 } });
  const item = query.data?.items.find((each) => each.name === name);
  // Null until touched. Only what is touched is sent, so that a colleague's change to the other one stands.
  const [typedAtOnce, setAtOnce] = useState<string | null>(null);
  const [typedRate, setRate] = useState<{ max: string; per: string } | null>(null);
  const rate = typedRate ?? rateTextOf(item?.rateLimit);
  const patch = {
    concurrency: typedAtOnce === null ? undefined : limitOf(typedAtOnce),
    rateLimit: typedRate ? (rate.max === "" ? null : { max: Number(rate.max), per: rate.per }) : undefined,
  } as ControlPatch;

  return (
    <ConfirmDialog
      title={`Limits of ${kind} ${name}`}
      confirmLabel="Set limits"
      disabled={typedAtOnce === null && typedRate === null}
      onConfirm={() => patchControls(kind, name, patch)}
      success={`Set the limits of ${kind} ${name}`}
    >
      <Loaded query={query} rows={4}>
        {() =>
          item ? (
            <>
              <p className="text-muted">
                They hold across all nodes. Leave a field empty for no limit. Lowering one interrupts no job.
              </p>
              <Field
                label={item.concurrencyKey ? `Jobs at once for each ${item.concurrencyKey}` : "Jobs at once"}
                hint={`${formatCount(item.concurrencyUsed)} running or prefetched now${item.concurrencyKey ? ", for the busiest key" : ""}.`}
              >
                <LimitInput value={typedAtOnce ?? textOf(item.concurrency)} onChange={setAtOnce} />
              </Field>
              <ConfigHint
                change={item.concurrencyChange}
                configured={item.configuredConcurrency}
                onUse={() => setAtOnce(textOf(item.configuredConcurrency))}
              />
              <div className="flex flex-wrap gap-3 border-t pt-3">
                <Field label="Starts">
                  <LimitInput value={rate.max} onChange={(max) => setRate({ ...rate, max })} />
                </Field>
                <Field label="In any span of" hint="Such as 1s, 10m or 1d.">
                  <Input
                    required
                    disabled={rate.max === ""}
                    value={rate.per}
                    onChange={(event) => setRate({ ...rate, per: event.target.value })}
                    className="w-32"
                  />
                </Field>
              </div>
              <ConfigHint
                change={item.rateLimitChange}
                configured={item.configuredRateLimit}
                onUse={() => setRate(rateTextOf(item.configuredRateLimit))}
              />
            </>
          ) : (
            <Notice>No config has declared this {kind}.</Notice>
          )
        }
      </Loaded>
    </ConfirmDialog>
  );
}

export function MaxRunningDialog(): ReactNode {
  const query = useEngine();
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <ConfirmDialog
      title="Limit on all queues together"
      confirmLabel="Set limit"
      disabled={typed === null}
      onConfirm={() => patchControls("engine", "engine", { maxRunning: limitOf(typed ?? "") })}
      success={typed ? `At most ${typed} jobs run at once` : "All queues together have no limit"}
    >
      <Loaded query={query} rows={2}>
        {({ maxRunning, maxRunningUsed, maxRunningChange, configuredMaxRunning }) => (
          <>
            <Field
              label="Jobs at once (maxRunning)"
              hint={`${formatCount(maxRunningUsed)} running or prefetched now, on all nodes. Leave it empty for no limit. Lowering it interrupts no job.`}
            >
              <LimitInput value={typed ?? textOf(maxRunning)} onChange={setTyped} />
            </Field>
            <ConfigHint
              change={maxRunningChange}
              configured={configuredMaxRunning}
              onUse={() => setTyped(textOf(configuredMaxRunning))}
            />
          </>
        )}
      </Loaded>
    </ConfirmDialog>
  );
}
