import type { Step } from "@/lib/features/steps/model/api";
import type { Some } from "../../../lib/model/group-by";
import { focusOf, mostUrgent, urgencyOf, type StepRow } from "./step-rows";

export interface GraphNode extends StepRow {
  /** It stands for the steps that did not fit in its column. */
  isRest?: boolean;
  column: number;
  lane: number;
  /** Its stretch of the order of start. With no end it is infinite. */
  first: number;
  next: number;
}

export interface Graph {
  nodes: GraphNode[];
  edges: [from: GraphNode, to: GraphNode][];
  focus: GraphNode | undefined;
  /** How many steps lie in columns that are left out. */
  omitted: number;
}

const MOST_IN_COLUMN = 8;
const MOST_COLUMNS = 30;

/** Whether any step began before an earlier one had ended. */
export function runSideBySide(steps: readonly Step[]): boolean {
  return steps.some((step, index) => {
    const before = steps[index - 1];
    return before !== undefined && step.position < (before.nextPosition ?? Infinity);
  });
}

function nodeOf(row: StepRow): GraphNode {
  const first = row.steps.reduce((least, { position }) => Math.min(least, position), Infinity);
  const next = row.steps.reduce(
    (most, { nextPosition }) => Math.max(most, nextPosition ?? Infinity),
    first + 1,
  );
  return { ...row, first, next, column: 0, lane: 0 };
}

/** Each node goes one column past the furthest of those that had ended when it began. */
function toColumns(nodes: readonly GraphNode[]): GraphNode[][] {
  const ending = nodes.filter(({ next }) => next < Infinity).sort((a, b) => b.next - a.next);
  const columns: GraphNode[][] = [];
  let column = 0;
  for (const node of nodes) {
    while ((ending.at(-1)?.next ?? Infinity) <= node.first)
      column = Math.max(column, (ending.pop()?.column ?? 0) + 1);
    node.column = column;
    (columns[column] ??= []).push(node);
  }
  return columns;
}

function thinOut(column: GraphNode[], focus: GraphNode | undefined): GraphNode[] {
  if (column.length <= MOST_IN_COLUMN) return column;
  const rank = (node: GraphNode): number => (node === focus ? -1 : urgencyOf(mostUrgent(node.steps)));
  const shown = new Set([...column].sort((a, b) => rank(a) - rank(b)).slice(0, MOST_IN_COLUMN - 1));
  const [first, ...more] = column.flatMap((node) => (shown.has(node) ? [] : node.steps));
  if (!first) return column;
  const steps: Some<Step> = [first, ...more];
  return [
    ...column.filter((node) => shown.has(node)),
    { ...nodeOf({ name: first.name, steps }), isRest: true },
  ];
}

/** A node follows those that had ended when it began, less those that it follows through another. */
function edgesOf(nodes: readonly GraphNode[]): Graph["edges"] {
  return nodes.flatMap((to) => {
    const ended = nodes.filter(({ next, column }) => next <= to.first && column < to.column);
    const lastStart = Math.max(...ended.map(({ first }) => first));
    return ended.filter(({ next }) => next > lastStart).map((from): Graph["edges"][number] => [from, to]);
  });
}

/**
 * A node goes in line with one that it follows, if it can. It keeps its lane until its last edge leaves it, so that no
 * edge passes behind another node.
 */
function assignLanes({ nodes, edges }: Pick<Graph, "nodes" | "edges">): void {
  const freeFrom: number[] = [];
  for (const node of nodes) {
    const followed = edges.flatMap(([from, to]) => (to === node ? from.lane : [])).sort((a, b) => a - b);
    const isFree = (lane: number): boolean => (freeFrom[lane] ?? 0) <= node.column;
    node.lane = [...followed, ...freeFrom.keys()].find(isFree) ?? freeFrom.length;
    const followers = edges.flatMap(([from, to]) => (from === node ? to.column : []));
    freeFrom[node.lane] = Math.max(node.column + 1, ...followers);
  }
}

/** The rows as a graph of what began after what. Of a long one, the columns around the row to look at. */
export function layOutGraph(rows: readonly StepRow[], open: string | null): Graph {
  const all = rows.map(nodeOf).sort((a, b) => a.first - b.first);
  const focus = all[focusOf(all, open)];
  const columns = toColumns(all);
  const start = Math.max(0, Math.min((focus?.column ?? 0) - MOST_COLUMNS / 2, columns.length - MOST_COLUMNS));
  const nodes = columns
    .slice(start, start + MOST_COLUMNS)
    .flatMap((column, index) => thinOut(column, focus).map((node) => Object.assign(node, { column: index })));
  const edges = edgesOf(nodes);
  assignLanes({ nodes, edges });
  const count = (of: readonly StepRow[]): number => of.reduce((sum, { steps }) => sum + steps.length, 0);
  return { nodes, edges, focus, omitted: count(all) - count(nodes) };
}
