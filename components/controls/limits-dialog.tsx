"use client";

import type { LimitsView } from "@/lib/features/queues/model/controls";
import type { RateLimit } from "@/lib/model/config/settings";
import { durationText } from "@/lib/model/duration";
import { readDuration, readWholeNumber } from "@/lib/model/text/typed-input";
import { formatCount } from "@/lib/model/text/words";
import { type ComponentProps, type ReactNode } from "react";
import { useEdit } from "../api/use-edit";
import { useLive } from "../api/use-live";
import { Checkbox, Field, Input, Loaded, Notice, NumberInput, sentenceCase } from "../ui";
import { ConfigHint } from "./config-hint";
import { describeChanges } from "./describe-changes";
import { EditDialog } from "./edit-dialog";
import { patchControls } from "./patch-controls";

/** An empty one is no limit. */
function LimitInput(props: ComponentProps<"input">): ReactNode {
  return <NumberInput placeholder="No limit" className="w-32" {...props} />;
}

const textOf = (limit: number | null | undefined): string => String(limit ?? "");
const limitOf = (text: string, field: string): number | null =>
  text.trim() ? readWholeNumber(text, field) : null;

type Limits = Pick<LimitsView, "concurrency" | "rateLimit"> & { maxGrowthMb?: number | null };
type RateFields = Record<"rateLimit.max" | "rateLimit.per", string> & { "rateLimit.perKey": boolean };

const LABELS = {
  concurrency: "jobs at once",
  rateLimit: "starts",
  maxRunning: "jobs at once",
  maxGrowthMb: "growth in MiB",
};

function rateFieldsOf(limit: RateLimit | null | undefined): RateFields {
  return {
    "rateLimit.max": textOf(limit?.max),
    "rateLimit.per": durationText(limit?.per ?? 1000),
    "rateLimit.perKey": limit?.perKey ?? false,
  };
}

function readRate(form: RateFields, hasKeys: boolean): RateLimit | null {
  const max = limitOf(form["rateLimit.max"], "rateLimit.max");
  return max === null
    ? null
    : {
        max,
        per: readDuration(form["rateLimit.per"], "rateLimit.per"),
        perKey: hasKeys ? form["rateLimit.perKey"] : undefined,
      };
}

export function LimitsDialog({ kind, name }: { kind: "queue" | "task"; name: string }): ReactNode {
  const query = useLive(`/${kind}s`, { query: { limit: 1000 } });
  const item = query.data?.items.find((each) => each.name === name);
  const task = item && "concurrencyKey" in item ? item : undefined;
  const key = task?.concurrencyKey;
  const stored: Limits | undefined = item;
  const { form, change, bind, touched, ...edit } = useEdit(stored, {
    concurrency: textOf(item?.concurrency),
    ...rateFieldsOf(item?.rateLimit),
    maxGrowthMb: textOf(task?.maxGrowthMb),
  });

  async function save(): Promise<string> {
    const patch = {
      concurrency: touched.includes("concurrency") ? limitOf(form.concurrency, "concurrency") : undefined,
      rateLimit: touched.includes("rateLimit") ? readRate(form, Boolean(key)) : undefined,
      maxGrowthMb: touched.includes("maxGrowthMb") ? limitOf(form.maxGrowthMb, "maxGrowthMb") : undefined,
    };
    await edit.save((expected) => patchControls(kind, name, { ...patch, expected }));
    return describeChanges(`${sentenceCase(kind)} ${name}`, edit.expected, patch, LABELS);
  }

  return (
    <EditDialog
      title={`Limits of ${kind} ${name}`}
      confirmLabel="Set limits"
      changed={touched}
      onConfirm={save}
    >
      <Loaded query={query} rows={4}>
        {() =>
          item ? (
            <>
              <p className="text-muted">
                They hold across all nodes. Leave a field empty for no limit. Lowering one interrupts no job.
              </p>
              <Field
                name="concurrency"
                label={key ? `Jobs at once for each ${key}` : "Jobs at once"}
                hint={`${formatCount(item.concurrencyUsed)} running or prefetched now${key ? ", for the busiest key" : ""}.`}
              >
                <LimitInput {...bind("concurrency")} />
              </Field>
              <ConfigHint
                change={item.concurrencyChange}
                configured={item.configuredConcurrency}
                onUse={() => change({ concurrency: textOf(item.configuredConcurrency) })}
              />
              <div className="grid grid-cols-2 gap-3 border-t pt-3">
                <Field label="Starts" name="rateLimit.max">
                  <LimitInput {...bind("rateLimit.max")} />
                </Field>
                <Field label="In any span of" name="rateLimit.per" hint="Such as 1s, 10m or 1d.">
                  <Input
                    required
                    disabled={form["rateLimit.max"].trim() === ""}
                    {...bind("rateLimit.per")}
                    className="w-32"
                  />
                </Field>
              </div>
              {key && (
                <Checkbox
                  label={`For each ${key}`}
                  hint="Each key gets that many starts. Otherwise they share them."
                  disabled={form["rateLimit.max"].trim() === ""}
                  checked={form["rateLimit.perKey"]}
                  onChange={(event) => change({ "rateLimit.perKey": event.target.checked })}
                />
              )}
              <ConfigHint
                change={item.rateLimitChange}
                configured={item.configuredRateLimit}
                onUse={() => change(rateFieldsOf(item.configuredRateLimit))}
              />
              {task && (
                <>
                  <div className="border-t pt-3">
                    <Field
                      name="maxGrowthMb"
                      label="Growth of a worker, in MiB"
                      hint="For a task that leaks. A worker that has run it is replaced between jobs, once it has grown by this much."
                    >
                      <LimitInput {...bind("maxGrowthMb")} />
                    </Field>
                  </div>
                  <ConfigHint
                    change={task.maxGrowthMbChange}
                    configured={task.configuredMaxGrowthMb}
                    onUse={() => change({ maxGrowthMb: textOf(task.configuredMaxGrowthMb) })}
                  />
                </>
              )}
            </>
          ) : (
            <Notice>No config has declared this {kind}.</Notice>
          )
        }
      </Loaded>
    </EditDialog>
  );
}

export function MaxRunningDialog(): ReactNode {
  const query = useLive("/engine");
  const stored = query.data && { maxRunning: query.data.maxRunning };
  const { form, change, bind, touched, ...edit } = useEdit(stored, {
    maxRunning: textOf(stored?.maxRunning),
  });

  async function save(): Promise<string> {
    const maxRunning = limitOf(form.maxRunning, "maxRunning");
    await edit.save((expected) => patchControls("engine", "engine", { maxRunning, expected }));
    return describeChanges("All queues together", edit.expected, { maxRunning }, LABELS);
  }

  return (
    <EditDialog
      title="Limit on all queues together"
      confirmLabel="Set limit"
      changed={touched}
      onConfirm={save}
    >
      <Loaded query={query} rows={2}>
        {({ maxRunningUsed, maxRunningChange, configuredMaxRunning }) => (
          <>
            <Field
              label="Jobs at once (maxRunning)"
              name="maxRunning"
              hint={`${formatCount(maxRunningUsed)} running or prefetched now, on all nodes. Leave it empty for no limit. Lowering it interrupts no job.`}
            >
              <LimitInput {...bind("maxRunning")} />
            </Field>
            <ConfigHint
              change={maxRunningChange}
              configured={configuredMaxRunning}
              onUse={() => change({ maxRunning: textOf(configuredMaxRunning) })}
            />
          </>
        )}
      </Loaded>
    </EditDialog>
  );
}
