import type { Step } from "@/lib/features/steps/model/api";
import type { Job } from "@/lib/model/jobs/job";
import { stepPattern } from "@/lib/model/jobs/step-pattern";
import { isFinished } from "@/lib/model/states";
import { useMemo, type ReactNode } from "react";
import {
  FilterBar,
  Loaded,
  NoMatch,
  Panel,
  SearchFilter,
  Segments,
  SelectFilter,
  sentenceCase,
  useFilters,
} from "../../ui";
import { useRerunPreview } from "../actions/rerun-dialog";
import { runSideBySide } from "./graph-layout";
import { StepDetail } from "./step-detail";
import { StepGraph } from "./step-graph";
import { tallyOf } from "./step-label";
import { countStates, foldLoops, rowOf, withFaults } from "./step-rows";
import type { StepsView } from "./steps-view";
import { UndoButton, UndoNotice } from "./undo";
import { useStepPlaces } from "./use-step-places";
import { useSteps, useUndoPreview } from "./use-steps";
import { Waterfall } from "./waterfall";

const NO_STEPS: Step[] = [];
const FILTERS_FROM = 15;
const LAYOUTS = [
  { value: "", label: "Waterfall" },
  { value: "graph", label: "Graph" },
];

function matching(steps: readonly Step[], text = "", state?: string): Step[] {
  const sought = text.trim().toLowerCase();
  const isNamed = (name: string): boolean =>
    name.toLowerCase().includes(sought) || stepPattern(name) === text;
  return steps.filter((step) => (!state || step.state === state) && isNamed(step.name));
}

/** A job's steps, waits, children and undos, as a waterfall or a graph. */
export function StepsPanel({ job }: { job: Job }): ReactNode {
  const finished = isFinished(job.state);
  const undo = useUndoPreview(job.id, finished).data;
  const canRerun = useRerunPreview(job.id, {}, finished).data?.possible === true;
  const query = useSteps(job, undo);
  const steps = query.data ?? NO_STEPS;
  const placeOf = useStepPlaces(job, steps);
  const shown = useFilters(["step", "layout"]);
  const filters = useFilters(["steps", "stepState"]);
  const { step: open = null, layout = "" } = shown.values;
  const { steps: text, stepState } = filters.values;

  const graphed = useMemo(() => steps.filter(({ kind }) => kind !== "undo"), [steps]);
  const hasGraph = useMemo(() => runSideBySide(graphed.filter(({ startedAt }) => startedAt)), [graphed]);
  const asGraph = hasGraph && layout === "graph";
  const rows = useMemo(() => {
    if (asGraph) return foldLoops(graphed);
    return text || stepState
      ? matching(steps, text, stepState).map(rowOf)
      : withFaults(foldLoops(steps), open);
  }, [asGraph, graphed, steps, text, stepState, open]);
  const opened = asGraph && steps.find(({ name }) => name === open);

  const view: StepsView = {
    job,
    canRerun,
    placeOf,
    open,
    toggle: (name) => shown.set({ step: name === open ? null : name }),
    list(pattern) {
      shown.set({ layout: null });
      filters.set({ steps: pattern, stepState: null });
    },
  };
  const layouts = hasGraph && (
    <Segments label="Layout" options={LAYOUTS} value={layout} onChange={(to) => shown.set({ layout: to })} />
  );
  // A job that has completed can be undone too, but that calls for no notice.
  const isAsMeant = job.state === "completed" && !undo?.state;
  const states = countStates(steps).map(([value]) => ({ value, label: sentenceCase(value) }));
  return (
    <Panel
      title="Steps"
      note={tallyOf(steps)}
      actions={
        <>
          {undo && isAsMeant && <UndoButton id={job.id} preview={undo} />}
          {layouts}
        </>
      }
      flush
    >
      {finished && undo && !isAsMeant && <UndoNotice id={job.id} preview={undo} />}
      {!asGraph && (steps.length >= FILTERS_FROM || filters.active) && (
        <div className="border-b px-3 py-2">
          <FilterBar filters={filters}>
            <SearchFilter filters={filters} name="steps" label="Step's name" />
            <SelectFilter filters={filters} name="stepState" label="State" options={states} />
          </FilterBar>
        </div>
      )}
      <Loaded query={query} rows={3}>
        {() =>
          asGraph ? (
            <StepGraph rows={rows} view={view} />
          ) : rows.length > 0 ? (
            <Waterfall key={`${text} ${stepState}`} rows={rows} view={view} />
          ) : filters.active ? (
            <NoMatch filters={filters} />
          ) : (
            <p className="p-3 text-muted">It has begun no step yet.</p>
          )
        }
      </Loaded>
      {opened && <StepDetail step={opened} view={view} />}
    </Panel>
  );
}
