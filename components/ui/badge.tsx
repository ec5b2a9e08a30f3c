import clsx from "clsx";
import {
  Ban,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CirclePlay,
  CircleX,
  Clock,
  Hourglass,
  Layers,
  OctagonX,
  PowerOff,
  RotateCw,
  SkipForward,
  TriangleAlert,
  Undo2,
  Unplug,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import { sentenceCase } from "./format";
import { TONE_FILL, TONE_TEXT, type Tone } from "./tone";

interface BadgeProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  children: ReactNode;
}

export function Badge({ tone = "neutral", icon: Icon, title, children }: BadgeProps): ReactNode {
  return (
    <span
      title={title}
      className={clsx(
        "inline-flex h-5 shrink-0 items-center gap-1 rounded px-1.5 align-middle text-xs font-medium whitespace-nowrap",
        TONE_FILL[tone],
        TONE_TEXT[tone],
      )}
    >
      {Icon && <Icon aria-hidden className="size-3" />}
      {children}
    </span>
  );
}

// One table for jobs, attempts, steps, nodes, rules and deliveries, so that a word looks the same everywhere.
const STATES = {
  scheduled: ["neutral", Clock],
  ready: ["neutral", Hourglass],
  pending: ["neutral", Hourglass],
  prefetched: ["neutral", Layers],
  parked: ["neutral", CircleDashed],
  waiting: ["neutral", Clock],
  running: ["busy", CirclePlay],
  completed: ["ok", CircleCheck],
  delivered: ["ok", CircleCheck],
  active: ["ok", CircleCheck],
  continued: ["ok", SkipForward],
  failed: ["bad", CircleX],
  timeout: ["bad", Clock],
  killed: ["bad", OctagonX],
  missed: ["bad", TriangleAlert],
  lost: ["bad", Unplug],
  cancelled: ["neutral", Ban],
  skipped: ["neutral", SkipForward],
  undone: ["neutral", Undo2],
  retrying: ["warn", RotateCw],
  interrupted: ["warn", CircleDashed],
  paused: ["warn", CirclePause],
  held: ["warn", CirclePause],
  inactive: ["warn", PowerOff],
  draining: ["warn", Hourglass],
  drained: ["warn", CirclePause],
  stopping: ["warn", PowerOff],
} as const satisfies Record<string, readonly [Tone, LucideIcon]>;
export type State = keyof typeof STATES;

export function toneOf(state: State): Tone {
  return STATES[state][0];
}

/** For a row that has no room for the word. */
export function StateIcon({ state }: { state: State }): ReactNode {
  const [tone, Icon] = STATES[state];
  return (
    <Icon role="img" aria-label={sentenceCase(state)} className={clsx("size-4 shrink-0", TONE_TEXT[tone])} />
  );
}

export function StateBadge({ state }: { state: State }): ReactNode {
  const [tone, icon] = STATES[state];
  return (
    <Badge tone={tone} icon={icon}>
      {sentenceCase(state)}
    </Badge>
  );
}
