import type { LogLevel, LogLine } from "@/lib/model/jobs/evidence";
import { plural } from "@/lib/model/text/words";
import clsx from "clsx";
import { Scissors } from "lucide-react";
import { memo, useLayoutEffect, useRef, type ReactNode } from "react";
import { Badge, Button, Code, CopyButton, Panel, Time } from "../ui";
import { foldRepeats } from "./fold-repeats";

const LEVELS: Record<LogLevel, string> = {
  debug: "text-muted",
  info: "text-muted",
  warn: "text-warn",
  error: "text-bad",
};

const LINES_IN_SIGHT = 14;

export function LogPanel({ lines, running }: { lines: LogLine[]; running: boolean }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(running);
  useLayoutEffect(() => {
    if (following.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [lines]);

  if (lines.length === 0) {
    return (
      <Panel title="Log">
        <p className="text-muted">
          This attempt has logged nothing. A handler writes here with <Code>ctx.log</Code>.
        </p>
      </Panel>
    );
  }

  const folded = foldRepeats(lines);
  const cut = lines.find((line) => line.cut)?.cut;
  function showCut(): void {
    const marker = scroller.current?.querySelector<HTMLElement>("[data-cut]");
    if (marker) scroller.current?.scrollTo({ top: marker.offsetTop - 140 });
  }
  const actions = (
    <>
      {cut && folded.length > LINES_IN_SIGHT && (
        <Button size="sm" variant="ghost" icon={Scissors} onClick={showCut}>
          Show the cut
        </Button>
      )}
      <CopyButton
        what="log"
        text={() => lines.map(({ at, level, message }) => `${at} ${level} ${message}`).join("\n")}
      />
    </>
  );
  return (
    <Panel
      title="Log"
      note={
        cut
          ? `${plural(lines.length - 1, "line")} kept, ${plural(cut, "line")} cut`
          : plural(lines.length, "line")
      }
      actions={actions}
      flush
    >
      <div
        ref={scroller}
        tabIndex={0}
        role="group"
        aria-label="Log lines"
        onScroll={({ currentTarget: box }) =>
          (following.current = box.scrollHeight - box.scrollTop - box.clientHeight < 24)
        }
        className="relative max-h-80 overflow-y-auto py-2 font-mono text-xs leading-5 -outline-offset-2"
      >
        {folded.map((line, index) => (
          <Line key={index} {...line} />
        ))}
      </div>
    </Panel>
  );
}

const Line = memo(function Line({ at, level, message, cut, times }: LogLine & { times: number }): ReactNode {
  if (cut) {
    return (
      <div
        data-cut
        className="my-1 flex items-center gap-2 border-y border-dashed border-edge bg-sunken px-3 py-1 font-sans text-muted"
      >
        <Scissors aria-hidden className="size-3.5 shrink-0" />
        {plural(cut, "line")} cut here. The first and the last are kept.
      </div>
    );
  }
  return (
    <div className="flex gap-3 px-3">
      <span className="text-muted">
        <Time at={at} />
      </span>
      <span className={clsx("w-9 shrink-0", LEVELS[level])}>{level}</span>
      <span className="min-w-0 wrap-anywhere whitespace-pre-wrap">{message}</span>
      {times > 1 && <Badge>{plural(times, "time")}</Badge>}
    </div>
  );
});
