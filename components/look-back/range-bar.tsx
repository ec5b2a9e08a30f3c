import { LONGEST_LOOK_BACK } from "@/lib/features/look-back/model/api";
import { parseDuration } from "@/lib/model/duration";
import { CalendarRange, ChevronLeft, ChevronRight, ZoomOut } from "lucide-react";
import { Popover } from "radix-ui";
import { useState, type ReactNode, type SubmitEvent } from "react";
import { RangeTabs } from "../charts/range-tabs";
import { Button, Field, fromLocalInput, Input, serverNow, toLocalInput } from "../ui";
import { useRange, type ShownRange } from "./use-range";

const PRESETS = ["15m", "1h", "6h", "1d", "7d", "30d"];
const LONGEST_MS = parseDuration(LONGEST_LOOK_BACK) ?? 0;

/** Every way to choose a range without dragging. */
export function RangeBar({
  shown,
  children,
}: {
  shown: ShownRange | undefined;
  children: ReactNode;
}): ReactNode {
  const { range, set } = useRange();
  const [formOpen, setFormOpen] = useState(false);

  /** Moves the end, and sets the length, each in multiples of the present length. */
  function move(endBy: number, times: number): void {
    if (!shown) return;
    const length = Date.parse(shown.to) - Date.parse(shown.from);
    const to = Math.min(Date.parse(shown.to) + endBy * length, serverNow());
    const from = to - Math.min(length * times, LONGEST_MS);
    set({ from: new Date(from).toISOString(), to: new Date(to).toISOString(), range: null });
  }

  return (
    <div className="flex flex-wrap items-center gap-2">
      <RangeTabs
        ranges={PRESETS}
        value={range.to ? "" : (range.range ?? "")}
        onChange={(value) => set({ range: value, from: null, to: null })}
      />
      <Popover.Root open={formOpen} onOpenChange={setFormOpen}>
        <Popover.Trigger asChild>
          <Button icon={CalendarRange}>From and to</Button>
        </Popover.Trigger>
        <Popover.Portal>
          <Popover.Content
            aria-label="From and to"
            align="start"
            sideOffset={4}
            collisionPadding={8}
            className="z-50 w-72 rounded-lg border border-edge bg-surface p-3 shadow-lg"
          >
            <RangeForm
              shown={shown}
              onChoose={(from, to) => {
                set({ from, to, range: null });
                setFormOpen(false);
              }}
            />
          </Popover.Content>
        </Popover.Portal>
      </Popover.Root>
      <Button icon={ChevronLeft} aria-label="Earlier" disabled={!shown} onClick={() => move(-0.5, 1)} />
      <Button
        icon={ChevronRight}
        aria-label="Later"
        disabled={!shown || !range.to}
        onClick={() => move(0.5, 1)}
      />
      <Button icon={ZoomOut} aria-label="Zoom out" disabled={!shown} onClick={() => move(1, 3)} />
      {children}
    </div>
  );
}

interface RangeFormProps {
  shown: ShownRange | undefined;
  onChoose: (from: string, to: string | null) => void;
}

function RangeForm({ shown, onChoose }: RangeFormProps): ReactNode {
  const [from, setFrom] = useState(toLocalInput(shown?.from));
  const [to, setTo] = useState(toLocalInput(shown?.to));
  const [error, setError] = useState<string>();

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const [start, end] = [fromLocalInput(from), fromLocalInput(to)];
    if (!start) setError("Give a date and a time.");
    else if (Date.parse(start) >= serverNow()) setError("This is in the future.");
    else if (end && start >= end) setError("This must be before the end.");
    else onChoose(start, end);
  }

  return (
    <form onSubmit={submit} className="flex flex-col gap-3">
      <Field label="From" error={error}>
        <Input type="datetime-local" value={from} onChange={(event) => setFrom(event.target.value)} />
      </Field>
      <Field label="To" hint="Empty means now.">
        <Input type="datetime-local" value={to} onChange={(event) => setTo(event.target.value)} />
      </Field>
      <Button type="submit" variant="primary">
        Show this range
      </Button>
    </form>
  );
}
