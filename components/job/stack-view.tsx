import clsx from "clsx";
import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import type { Frame, Stack } from "@/lib/model/evidence";
import { plural } from "../ui/format";
import { Notice } from "../ui/notice";

const MODES: Record<Stack["mode"], string> = {
  spinning: "Running code",
  awaiting: "Awaiting",
  blocked: "Blocked in a native call",
  unknown: "Last seen",
};

export function StackView({ stack, kept }: { stack: Stack; kept?: boolean }): ReactNode {
  const { source, frames, note, mode } = stack;
  const guilty = frames.find((frame) => frame.user);
  return (
    <div className="@container">
      {(note ?? frames.length === 0) && (
        <div className="p-3">
          <Notice tone="warn">{note ?? "The worker gave no frames."}</Notice>
        </div>
      )}
      {guilty && (
        <p className="border-b px-3 py-2 wrap-anywhere">
          {MODES[mode]} at{" "}
          <strong className="font-mono">
            {guilty.file}:{guilty.line}
          </strong>
        </p>
      )}
      <div className={clsx("grid", source && "@2xl:grid-cols-[minmax(0,1fr)_16rem]")}>
        {source && <Source source={source} kept={kept} />}
        {frames.length > 0 && <Frames frames={frames} />}
      </div>
    </div>
  );
}

function Source({ source, kept }: { source: NonNullable<Stack["source"]>; kept?: boolean }): ReactNode {
  return (
    <div
      tabIndex={0}
      role="group"
      aria-label={`Source of ${source.file}`}
      className="overflow-x-auto py-2 font-mono text-xs leading-5.5 -outline-offset-2 @max-2xl:border-b @2xl:border-r"
    >
      <div className="w-max min-w-full">
        {source.lines.map((text, index) => {
          const line = source.firstLine + index;
          const marked = line === source.line;
          return (
            <div
              key={line}
              aria-current={marked || undefined}
              className={clsx(
                "flex items-center pr-3",
                marked && "font-semibold",
                marked && (kept ? "bg-bad-soft" : "bg-warn-soft"),
              )}
            >
              <span className="w-6 shrink-0 pl-2">
                {marked && (
                  <ArrowRight
                    role="img"
                    aria-label="The handler's line"
                    className={clsx("size-3.5", kept ? "text-bad" : "text-warn")}
                  />
                )}
              </span>
              <span className="mr-4 min-w-6 text-right text-muted select-none">{line}</span>
              <code className="whitespace-pre">{text}</code>
            </div>
          );
        })}
      </div>
    </div>
  );
}

/** Frames of Node and of packages that follow each other share one fold. */
function foldFrames(frames: Frame[]): Frame[][] {
  const runs: Frame[][] = [];
  for (const frame of frames) {
    const run = runs.at(-1);
    if (run && !frame.user && !run[0]?.user) run.push(frame);
    else runs.push([frame]);
  }
  return runs;
}

function Frames({ frames }: { frames: Frame[] }): ReactNode {
  return (
    <ol
      tabIndex={0}
      aria-label="Frames, innermost first"
      className="flex max-h-80 flex-col gap-2 overflow-y-auto p-3 text-xs -outline-offset-2"
    >
      {foldFrames(frames).map((run, index) => {
        const items = run.map((frame, place) => (
          <div key={place} className="font-mono wrap-anywhere">
            <div className={frame.user ? "font-semibold" : "text-muted"}>
              {frame.function || "<anonymous>"}
            </div>
            <div className="text-muted">
              {frame.file}:{frame.line}:{frame.column}
            </div>
          </div>
        ));
        if (run.length === 1) return <li key={index}>{items}</li>;
        return (
          <li key={index}>
            <details>
              <summary className="py-1 text-muted">
                {plural(run.length, "frame")} of Node and packages
              </summary>
              <div className="flex flex-col gap-2 pl-3">{items}</div>
            </details>
          </li>
        );
      })}
    </ol>
  );
}
