import type { Step } from "@/lib/features/steps/model/api";
import { formatDuration } from "@/lib/model/duration";
import clsx from "clsx";
import type { ReactNode } from "react";
import { toneOf, type Tone } from "../../ui";
import { isUnderWay, urgencyOf } from "./step-rows";
import type { TimeScale } from "./time-scale";

export interface Span {
  start: number;
  end: number;
}

/** Bars that lie closer than this, in percent, are drawn as one. */
const LEAST_GAP = 0.5;

const SOLID: Record<Tone, string> = {
  ok: "bg-ok",
  busy: "bg-busy",
  warn: "bg-warn",
  bad: "bg-bad",
  neutral: "bg-muted",
};

/** Work is a thick bar and a wait a thin one. What an earlier job did is grey. */
function lookOf({ kind, state, keptFrom }: Step): string {
  const waits = kind === "sleep" || kind === "receive";
  return clsx(keptFrom ? "bg-edge" : SOLID[toneOf(state)], waits ? "h-1/3" : "h-full");
}

export function Bars({ spans, scale }: { spans: [Step, Span][]; scale: TimeScale }): ReactNode {
  const bars: { left: number; right: number; look: string; urgency: number; open: boolean }[] = [];
  const latest = new Map<string, (typeof bars)[number]>();
  for (const [step, { start, end }] of spans) {
    const [left, right, look] = [scale.at(start), scale.at(end), lookOf(step)];
    const last = latest.get(look);
    if (last && left >= last.left && left - last.right < LEAST_GAP) last.right = Math.max(last.right, right);
    else {
      const bar = { left, right, look, urgency: urgencyOf(step), open: isUnderWay(step) };
      bars.push(bar);
      latest.set(look, bar);
    }
  }
  return bars
    .sort((a, b) => b.urgency - a.urgency)
    .map(({ left, right, look, open }, index) => (
      <span
        key={index}
        style={{ left: `min(${left}%, 100% - 3px)`, width: `${right - left}%` }}
        className={clsx(
          "absolute top-1/2 min-w-[3px] -translate-y-1/2 rounded-xs",
          open && "rounded-r-none",
          look,
        )}
      />
    ));
}

/** Marks the stretches that are drawn short. */
export function Cuts({ scale, labelled }: { scale: TimeScale; labelled?: boolean }): ReactNode {
  return scale.cuts.map(({ left, width, ms }, index) => (
    <span
      key={index}
      title={`${formatDuration(ms)}, drawn short`}
      style={{ left: `${left}%`, width: `${width}%` }}
      className="absolute inset-y-0 flex items-center justify-center overflow-clip border-x border-dashed border-edge bg-sunken text-[0.6875rem] whitespace-nowrap"
    >
      {labelled && scale.cuts.length <= 4 && formatDuration(ms).split(" ").slice(0, 2).join(" ")}
    </span>
  ));
}
