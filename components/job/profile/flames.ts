import { IDLE_FRAME, type Profile, type ProfileNode } from "../../../lib/model/jobs/profile";

/** A frame of the graph. `start` and `total` count samples. */
export interface Flame {
  node: ProfileNode;
  user: boolean;
  depth: number;
  start: number;
  total: number;
  parent: Flame | undefined;
  /** The widest first. */
  children: Flame[];
}

/** Every frame, the root first and each before its children. Idle time is left out. */
export function toFlames({ nodes, signalbox }: Profile): Flame[] {
  const userFiles = new Set(signalbox.userFiles);
  const byId = new Map<number, Flame>();
  for (const node of nodes.toReversed()) {
    if (node.callFrame.functionName === IDLE_FRAME) continue;
    const children = node.children.flatMap((id) => byId.get(id) ?? []).sort((a, b) => b.total - a.total);
    const total = children.reduce((sum, child) => sum + child.total, node.hitCount);
    const user = userFiles.has(node.callFrame.url);
    byId.set(node.id, { node, user, depth: 0, start: 0, total, parent: undefined, children });
  }
  const flames = [...byId.values()].reverse();
  for (const parent of flames) {
    let { start } = parent;
    for (const child of parent.children) {
      Object.assign(child, { parent, start, depth: parent.depth + 1 });
      start += child.total;
    }
  }
  return flames;
}

export function nameOf({ node, parent }: Flame): string {
  return parent ? node.callFrame.functionName : "All";
}

/** "tasks/invoice.ts:12", or nothing for native code. */
export function placeOf({ node: { callFrame } }: Flame): string {
  return callFrame.url && `${callFrame.url}:${callFrame.lineNumber + 1}`;
}

/** The frame itself if it is the user's, or else the nearest of theirs that led to it. */
export function ownerOf(flame: Flame | undefined): Flame | undefined {
  return !flame || flame.user ? flame : ownerOf(flame.parent);
}

/** The frames that are drawn around `zoom`, in reading order: its callers, itself, and what is wide enough below it. */
export function shownFlames(zoom: Flame, leastShare: number): Flame[] {
  const above = (flame?: Flame): Flame[] => (flame ? [...above(flame.parent), flame] : []);
  const below = (flame: Flame): Flame[] =>
    flame.total < zoom.total * leastShare ? [] : [flame, ...flame.children.flatMap(below)];
  return [...above(zoom.parent), ...below(zoom)];
}
