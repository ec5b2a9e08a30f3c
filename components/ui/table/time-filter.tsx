"use client";

import clsx from "clsx";
import { CalendarRange } from "lucide-react";
import { Popover } from "radix-ui";
import type { ReactNode } from "react";
import { formatDuration } from "@/lib/model/duration";
import { Button } from "../button";
import { serverNow } from "../clock";
import { Field, Input } from "../field";
import { formatTime, rangeJoint } from "../time";

const MINUTE = 60_000;
const PRESETS = [15 * MINUTE, 60 * MINUTE, 24 * 60 * MINUTE, 7 * 24 * 60 * MINUTE];

/** An instant as a `datetime-local` field wants it, or "" for what is no instant. */
export function toLocalInput(at: string | undefined): string {
  const date = new Date(at ?? "");
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * MINUTE).toISOString().slice(0, 16);
}

export function fromLocalInput(value: string): string | null {
  const date = new Date(value);
  return Number.isNaN(date.getTime()) ? null : date.toISOString();
}

function describe(at: string): string {
  return Number.isNaN(Date.parse(at)) ? at : formatTime(at);
}

interface TimeFilterProps {
  filters: {
    values: { from?: string; to?: string };
    set: (changes: { from?: string | null; to?: string | null }) => void;
  };
}

/** Sets `from` and `to`. A preset becomes an instant, so a shared link and a bulk action mean the same rows. */
export function TimeFilter({ filters }: TimeFilterProps): ReactNode {
  const { from, to } = filters.values;
  const text =
    from && to
      ? `${describe(from)} ${rangeJoint(from, to)} ${describe(to)}`
      : from
        ? `Since ${describe(from)}`
        : to
          ? `Until ${describe(to)}`
          : "Any time";
  return (
    <Popover.Root>
      <Popover.Trigger asChild>
        <Button
          icon={CalendarRange}
          className={clsx("font-normal", (from ?? to) && "border-busy! bg-busy-soft!")}
        >
          {text}
        </Button>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label="Time range"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="z-50 flex w-72 flex-col gap-3 rounded-lg border border-edge bg-surface p-3 shadow-lg"
        >
          <div className="grid grid-cols-2 gap-1.5">
            {PRESETS.map((ms) => (
              <Popover.Close key={ms} asChild>
                <Button
                  onClick={() => filters.set({ from: new Date(serverNow() - ms).toISOString(), to: null })}
                >
                  Last {formatDuration(ms)}
                </Button>
              </Popover.Close>
            ))}
          </div>
          <Field label="From">
            <Input
              type="datetime-local"
              defaultValue={toLocalInput(from)}
              onChange={(event) => filters.set({ from: fromLocalInput(event.target.value) })}
            />
          </Field>
          <Field label="To">
            <Input
              type="datetime-local"
              defaultValue={toLocalInput(to)}
              onChange={(event) => filters.set({ to: fromLocalInput(event.target.value) })}
            />
          </Field>
          <Popover.Close asChild>
            <Button variant="ghost" onClick={() => filters.set({ from: null, to: null })}>
              Any time
            </Button>
          </Popover.Close>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
