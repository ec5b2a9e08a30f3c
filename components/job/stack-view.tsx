import type { Frame, Stack } from "@/lib/model/jobs/evidence";
import { ownFrame, stepAtLine } from "@/lib/model/jobs/step-at-line";
import { plural } from "@/lib/model/text/words";
import clsx from "clsx";
import type { ReactNode } from "react";
import { Notice } from "../ui";
import { SourceLines } from "./source-lines";

const MODES: Record<Stack["mode"], string> = {
  spinning: "Running code",
  awaiting: "Awaiting",
  blocked: "Blocked in a native call",
  unknown: "Last seen",
};

export function StackView({ stack, kept }: { stack: Stack; kept?: boolean }): ReactNode {
  const { source, frames, note, mode } = stack;
  const userFrame = ownFrame(stack);
  const step = stepAtLine(stack);
  return (
    <div className="@container">
      {(note ?? frames.length === 0) && (
        <Notice inset tone="warn">
          {note ?? "The worker gave no frames."}
        </Notice>
      )}
      {userFrame && (
        <p className="border-b px-3 py-2 wrap-anywhere">
          {MODES[mode]}{" "}
          {step && (
            <>
              in step <strong>{step}</strong>{" "}
            </>
          )}
          at{" "}
          <strong className="font-mono">
            {userFrame.file}:{userFrame.line}
          </strong>
        </p>
      )}
      <div className={clsx("grid", source && "@2xl:grid-cols-[minmax(0,1fr)_16rem]")}>
        {source && (
          <SourceLines
            source={source}
            tone={kept ? "bad" : "warn"}
            className="@max-2xl:border-b @2xl:border-r"
          />
        )}
        {frames.length > 0 && <Frames frames={frames} />}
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
