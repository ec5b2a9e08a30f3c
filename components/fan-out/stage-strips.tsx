import type { FanOutView, StageView } from "@/lib/features/fan-out/model";
import { formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { TaskLink } from "../ui";
import type { TargetFilters } from "./use-fan-out";

// One failure among thousands must still be seen.
const LEAST_FAILED_PERCENT = 25;

const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);

function describeCounts(passed: number, failed: number): string {
  return `${formatCount(passed)} passed${failed > 0 ? `, ${formatCount(failed)} failed` : ""}`;
}

interface StripProps {
  fan: FanOutView;
  stage: StageView;
  onShow: (from: number) => void;
}

function Strip({ fan: { bandSize, total }, stage, onShow }: StripProps): ReactNode {
  // A shortcut for the pointer. The figures beside it and the pages of the grid say and do the same.
  return (
    <div aria-hidden className="flex h-6 gap-px max-md:order-last max-md:w-full">
      {stage.passed.map((passed, band) => {
        const [from, failed] = [band * bandSize, stage.failed[band] ?? 0];
        const size = Math.min(bandSize, total - from);
        const failedPercent = failed && Math.max(LEAST_FAILED_PERCENT, (100 * failed) / size);
        const which =
          size > 1 ? `Targets ${formatCount(from + 1)} to ${formatCount(from + size)}` : `Target ${from + 1}`;
        return (
          <div
            key={band}
            title={`${which}: ${describeCounts(passed, failed)}`}
            onClick={() => onShow(from)}
            className="flex flex-1 cursor-pointer flex-col justify-between overflow-clip rounded-xs bg-line hover:opacity-70"
          >
            <div className="shrink-0 bg-bad" style={{ height: `${failedPercent}%` }} />
            <div className="bg-ok/70" style={{ height: `${(100 * passed) / size}%` }} />
          </div>
        );
      })}
    </div>
  );
}

/** Every target at once: a strip to each stage, cut into at most 50 bands of neighbouring targets. */
export function StageStrips({ fan, filters }: { fan: FanOutView; filters: TargetFilters }): ReactNode {
  const show = (from: number): void => filters.set({ from: from ? String(from) : null });
  return (
    <ol aria-label="Stages" className="flex flex-col gap-2 border-t p-3">
      {fan.stages.map((stage, index) => (
        <li
          key={index}
          className="flex flex-wrap items-center justify-between gap-x-3 gap-y-1 md:grid md:grid-cols-[10rem_minmax(0,1fr)_15rem]"
        >
          <span className="truncate">
            <span className="mr-1.5 text-muted">{index + 1}</span>
            <TaskLink name={stage.task} />
          </span>
          <Strip fan={fan} stage={stage} onShow={show} />
          <span className="text-xs text-muted md:text-right">
            {describeCounts(sum(stage.passed), sum(stage.failed))}
            {stage.running > 0 && `, ${formatCount(stage.running)} running`}
          </span>
        </li>
      ))}
    </ol>
  );
}
