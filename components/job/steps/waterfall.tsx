import type { Step } from "@/lib/features/steps/model/api";
import { formatCount } from "@/lib/model/text/words";
import clsx from "clsx";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { useMemo, useState, type KeyboardEvent, type ReactNode } from "react";
import { Button, Duration, Elapsed, formatTime, useNow } from "../../ui";
import { StepAction } from "./step-action";
import { Bars, Cuts, type Span } from "./step-bars";
import { StepDetail } from "./step-detail";
import { StepLabel, tallyOf } from "./step-label";
import { LiveLine, StepNote } from "./step-note";
import { focusOf, isLoop, isUnderWay, type StepRow } from "./step-rows";
import type { StepsView } from "./steps-view";
import { timeScale, type TimeScale } from "./time-scale";

const PAGE_ROWS = 25;
/** Name, note, bars, duration and action. In a narrow panel the note and the bars each take a line below. */
const COLUMNS =
  "grid grid-cols-[minmax(0,1fr)_auto_auto] items-center gap-x-3 px-3 @3xl:grid-cols-[minmax(0,3fr)_minmax(0,5fr)_minmax(0,5fr)_4.5rem_8.25rem]";

/** A step that has not ended has an infinite span. */
function spansOf(steps: readonly Step[]): Map<Step, Span> {
  const spans = new Map<Step, Span>();
  for (const step of steps) {
    if (!step.startedAt) continue;
    const start = Date.parse(step.startedAt);
    const end = isUnderWay(step) ? Infinity : Date.parse(step.finishedAt ?? step.startedAt);
    spans.set(step, { start, end });
  }
  return spans;
}

/** The arrow keys go from step to step, past the links and buttons between them. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const names = [...event.currentTarget.querySelectorAll<HTMLElement>("[data-step]")];
  const at = names.findIndex((name) => name === event.target);
  const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: names.length - 1 }[event.key];
  if (at < 0 || to === undefined) return;
  event.preventDefault();
  names[to]?.focus();
}

export function Waterfall({ rows, view }: { rows: readonly StepRow[]; view: StepsView }): ReactNode {
  const [chosenPage, setPage] = useState<number | null>(null);
  const focus = useMemo(() => focusOf(rows, view.open), [rows, view.open]);
  const lastPage = Math.ceil(rows.length / PAGE_ROWS) - 1;
  const page = Math.min(lastPage, chosenPage ?? Math.floor(focus / PAGE_ROWS));
  const shown = useMemo(() => rows.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS), [rows, page]);
  const spans = useMemo(() => spansOf(shown.flatMap(({ steps }) => steps)), [shown]);
  const ticking = useMemo(() => [...spans.values()].some(({ end }) => end === Infinity), [spans]);
  const clock = useNow();
  const now = ticking ? clock : 0;
  const scale = useMemo(
    () =>
      timeScale(
        [...spans.values()].flatMap(({ start, end }) => [start, end < Infinity ? end : Math.max(start, now)]),
      ),
    [spans, now],
  );
  const turnTo = (to: number) => () => setPage(to);
  // Closing a step must not turn the page.
  const toggle = (name: string): void => {
    setPage(page);
    view.toggle(name);
  };

  return (
    <div className="@container">
      {spans.size > 0 && (
        <div
          aria-hidden
          className={clsx(
            COLUMNS,
            "h-7 border-b text-xs text-muted",
            scale.cuts.length === 0 && "@max-3xl:hidden",
          )}
        >
          <span className="@max-3xl:hidden">Step</span>
          <span className="truncate text-right @max-3xl:hidden">From {formatTime(scale.from)}</span>
          <span className="relative h-full @max-3xl:col-span-full">
            <Cuts scale={scale} labelled />
          </span>
          <span className="text-right @max-3xl:hidden">
            <Duration
              ms={ticking ? Math.round((scale.to - scale.from) / 1000) * 1000 : scale.to - scale.from}
            />
          </span>
        </div>
      )}
      <ol aria-label="Steps in order of start" onKeyDown={moveFocus} className="divide-y">
        {shown.map((row) => (
          <Row
            key={`${isLoop(row)} ${row.name}`}
            row={row}
            spans={spans}
            scale={scale}
            view={{ ...view, toggle }}
          />
        ))}
      </ol>
      {lastPage > 0 && (
        <div className="flex items-center justify-end gap-1.5 border-t px-3 py-2">
          <span className="mr-auto text-xs text-muted">
            {formatCount(page * PAGE_ROWS + 1)} to {formatCount(page * PAGE_ROWS + shown.length)} of{" "}
            {formatCount(rows.length)}
          </span>
          <Button size="sm" icon={ChevronLeft} disabled={page === 0} onClick={turnTo(page - 1)}>
            Earlier
          </Button>
          <Button size="sm" icon={ChevronRight} disabled={page === lastPage} onClick={turnTo(page + 1)}>
            Later
          </Button>
        </div>
      )}
    </div>
  );
}

interface RowProps {
  row: StepRow;
  spans: Map<Step, Span>;
  scale: TimeScale;
  view: StepsView;
}

function Row({ row, spans, scale, view }: RowProps): ReactNode {
  const { name, steps } = row;
  const [step] = steps;
  const loop = isLoop(row);
  const open = !loop && view.open === name;
  const own = steps.flatMap((each): [Step, Span][] => {
    const span = spans.get(each);
    return span ? [[each, { start: span.start, end: Math.min(span.end, scale.to) }]] : [];
  });
  const start = Math.min(...own.map(([, span]) => span.start));
  const end = Math.max(...own.map(([, span]) => span.end));
  const place = steps.map(view.placeOf).find(Boolean);
  return (
    <li>
      <div
        className={clsx(COLUMNS, "relative hover:bg-canvas @max-3xl:py-1.5 @3xl:h-8.5", open && "bg-canvas")}
      >
        <button
          type="button"
          data-step
          aria-expanded={loop ? undefined : open}
          title={loop ? "List these steps" : undefined}
          onClick={() => (loop ? view.list(name) : view.toggle(name))}
          className={clsx(
            "flex h-6.5 min-w-0 items-center gap-1.5 text-left outline-none after:absolute after:inset-0 after:z-1 after:-outline-offset-2 after:outline-busy focus-visible:after:outline-2",
            row.inLoop && "pl-5",
          )}
        >
          <StepLabel row={row} />
        </button>
        <p className="truncate text-xs leading-6 text-muted empty:hidden @max-3xl:order-1 @max-3xl:col-span-full @3xl:empty:block [&_a]:relative [&_a]:z-2 [&_a]:inline-block">
          {loop ? (
            <>
              {tallyOf(steps)} {place && <LiveLine place={place} />}
            </>
          ) : (
            <StepNote step={step} place={place} />
          )}
        </p>
        <div
          aria-hidden
          className="relative flex h-2.5 items-center @max-3xl:order-2 @max-3xl:col-span-full @3xl:h-full"
        >
          <Cuts scale={scale} />
          <div className="relative h-1.5 w-full @3xl:h-3">
            <Bars spans={own} scale={scale} />
          </div>
        </div>
        <span className="text-right text-xs text-muted">
          {own.length > 0 &&
            (steps.some(isUnderWay) ? (
              <Elapsed since={new Date(start).toISOString()} />
            ) : (
              <Duration ms={end - start} />
            ))}
        </span>
        <span className="z-2 justify-self-end empty:hidden">
          {!loop && <StepAction step={step} view={view} inRow />}
        </span>
      </div>
      {open && <StepDetail step={step} view={view} />}
    </li>
  );
}
