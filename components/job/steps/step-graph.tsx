import { formatCount, plural } from "@/lib/model/text/words";
import clsx from "clsx";
import { useEffect, useMemo, useRef, type ReactNode } from "react";
import { Elapsed, sentenceCase, TimeTaken, toneOf, type Tone } from "../../ui";
import { layOutGraph, type GraphNode } from "./graph-layout";
import { KIND_NAMES, StepLabel, tallyOf } from "./step-label";
import { LiveLine } from "./step-note";
import { isLoop, isUnderWay, mostUrgent, type StepRow } from "./step-rows";
import type { StepsView } from "./steps-view";

const [WIDTH, HEIGHT] = [168, 48];
const [GAP, LANE_GAP] = [32, 10];

const LOOKS: Record<Tone, string> = {
  ok: "border-edge bg-surface",
  neutral: "border-dashed border-edge bg-surface",
  busy: "border-busy bg-busy-soft",
  warn: "border-warn bg-warn-soft",
  bad: "border-bad bg-bad-soft",
};

const leftOf = ({ column }: GraphNode): number => column * (WIDTH + GAP);
const topOf = ({ lane }: GraphNode): number => lane * (HEIGHT + LANE_GAP);

function pathOf([from, to]: [GraphNode, GraphNode]): string {
  const [y1, y2, x] = [topOf(from) + HEIGHT / 2, topOf(to) + HEIGHT / 2, leftOf(to)];
  const bend = `C${x - GAP / 2} ${y1} ${x - GAP / 2} ${y2} ${x - 4} ${y2}`;
  return `M${leftOf(from) + WIDTH} ${y1}H${x - GAP}${bend}H${x}m-4 -3l4 3l-4 3`;
}

export function StepGraph({ rows, view }: { rows: readonly StepRow[]; view: StepsView }): ReactNode {
  const { nodes, edges, focus, omitted } = useMemo(() => layOutGraph(rows, view.open), [rows, view.open]);
  const width = Math.max(0, ...nodes.map(leftOf)) + WIDTH;
  const height = Math.max(0, ...nodes.map(topOf)) + HEIGHT;
  const frame = useRef<HTMLDivElement>(null);
  // Only at first, so that a live graph does not move under the pointer.
  const firstLeft = useRef(focus ? leftOf(focus) : 0);
  useEffect(() => {
    frame.current?.scrollTo({ left: firstLeft.current - (frame.current.clientWidth - WIDTH) / 2 });
  }, []);
  return (
    <>
      <div ref={frame} className="overflow-x-auto bg-canvas p-3">
        <div className="relative mx-auto" style={{ width, height }}>
          <svg aria-hidden width={width} height={height} className="absolute fill-none stroke-muted">
            <path d={edges.map(pathOf).join("")} />
          </svg>
          <ol aria-label="Graph of steps">
            {nodes.map((node) => (
              <li
                key={`${isLoop(node)} ${node.name}`}
                className="absolute"
                style={{ left: leftOf(node), top: topOf(node), width: WIDTH, height: HEIGHT }}
              >
                <Node
                  node={node}
                  after={edges.flatMap(([from, to]) => (to === node ? from.name : []))}
                  view={view}
                />
              </li>
            ))}
          </ol>
        </div>
      </div>
      <p className="border-t px-3 py-1.5 text-xs text-muted">
        An arrow leads to a step that began after the other had ended.
        {omitted > 0 && ` The waterfall has ${plural(omitted, "more step")}.`}
      </p>
    </>
  );
}

function Node({ node, after, view }: { node: GraphNode; after: string[]; view: StepsView }): ReactNode {
  const { name, steps, isRest } = node;
  const step = mostUrgent(steps);
  const loop = isLoop(node);
  const place = view.placeOf(step);
  const { kind, state, keptFrom, startedAt, finishedAt } = step;
  const time = isUnderWay(step)
    ? startedAt && <Elapsed since={startedAt} />
    : startedAt && finishedAt && <TimeTaken from={startedAt} to={finishedAt} />;
  const what = keptFrom ? "Kept" : state === "completed" ? KIND_NAMES[kind] : sentenceCase(state);
  return (
    <button
      type="button"
      aria-expanded={loop ? undefined : view.open === name}
      onClick={() => (loop ? view.list(isRest ? null : name) : view.toggle(name))}
      className={clsx(
        "flex size-full flex-col justify-center rounded-md border px-2 text-left ring-ink hover:ring-1 aria-expanded:ring-2",
        LOOKS[toneOf(state)],
      )}
    >
      <span className="flex w-full items-center gap-1.5">
        {isRest ? `${formatCount(steps.length)} more` : <StepLabel row={node} />}
      </span>
      <span className="w-full truncate text-xs text-muted">
        {loop ? (
          tallyOf(steps)
        ) : place ? (
          <LiveLine place={place} />
        ) : (
          <>
            {what}
            {time && <>, {time}</>}
          </>
        )}
      </span>
      {after.length > 0 && <span className="sr-only">after {after.join(", ")}</span>}
    </button>
  );
}
