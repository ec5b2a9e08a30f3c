"use client";

import {
  createContext,
  useContext,
  useLayoutEffect,
  useRef,
  useState,
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
} from "react";
import { useActiveTooltipLabel } from "recharts";
import { formatTime } from "../ui";

interface RangeSelectProps {
  /** The times at the plot's two edges, and the width of what is drawn at a time. */
  from: number;
  to: number;
  stepMs: number;
  /** Pixels from each side to the plot. */
  inset?: { left: number; right: number; top: number; bottom: number };
  onSelect: (from: number, to: number) => void;
  children: ReactNode;
}

/** Under this, a press is a click or a tap. */
const DRAG_PX = 6;
const NO_INSET = { left: 0, right: 0, top: 0, bottom: 0 };

const SetCursor = createContext<(at: number | null) => void>(() => undefined);

/** Put it inside a chart, whose arrow keys then move the end of the selection. */
export function TrackCursor(): null {
  const label = useActiveTooltipLabel();
  const setCursor = useContext(SetCursor);
  // Before the paint, so that Enter takes the time that the tooltip shows.
  useLayoutEffect(() => setCursor(label === undefined ? null : Number(label)), [label, setCursor]);
  return null;
}

/** Chooses a time range on what it wraps: by dragging a mouse or a finger, or with Enter at each end. */
export function RangeSelect({
  from,
  to,
  stepMs,
  inset = NO_INSET,
  onSelect,
  children,
}: RangeSelectProps): ReactNode {
  const press = useRef<{ x: number; at: number } | null>(null);
  const [anchor, setAnchor] = useState<number | null>(null);
  const [dragged, setDragged] = useState<number | null>(null);
  const [cursor, setCursor] = useState<number | null>(null);
  const end = dragged ?? cursor ?? anchor;

  function timeAt({ currentTarget, clientX }: PointerEvent): number {
    const { left, width } = currentTarget.getBoundingClientRect();
    const share = (clientX - left - inset.left) / (width - inset.left - inset.right);
    return Math.round((from + Math.min(1, Math.max(0, share)) * (to - from)) / stepMs) * stepMs;
  }

  function reset(): void {
    press.current = null;
    setAnchor(null);
    setDragged(null);
  }

  function finish(at: number): void {
    if (anchor !== null) onSelect(Math.min(anchor, at), Math.max(anchor, at) + stepMs);
    reset();
  }

  function onPointerMove(event: PointerEvent): void {
    if (event.buttons === 0) press.current = null;
    if (!press.current || (dragged === null && Math.abs(event.clientX - press.current.x) < DRAG_PX)) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setAnchor(press.current.at);
    setDragged(timeAt(event));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape" && anchor !== null) reset();
    else if (event.key !== "Enter" || cursor === null) return;
    else if (anchor === null) setAnchor(cursor);
    else finish(cursor);
    event.stopPropagation();
  }

  const span = anchor !== null &&
    end !== null && { first: Math.min(anchor, end), last: Math.max(anchor, end) };
  const percent = (ms: number): string => `${(ms / (to - from || 1)) * 100}%`;
  return (
    <div
      className="group/range relative cursor-crosshair touch-pan-y touch-pinch-zoom select-none"
      onPointerDown={(event) =>
        (press.current = event.button === 0 ? { x: event.clientX, at: timeAt(event) } : null)
      }
      onPointerMove={onPointerMove}
      onPointerUp={(event) => (dragged === null ? reset() : finish(timeAt(event)))}
      onPointerCancel={reset}
      onKeyDownCapture={onKeyDown}
      onBlur={() => press.current ?? reset()}
    >
      <SetCursor value={setCursor}>{children}</SetCursor>
      {span && (
        <div className="pointer-events-none absolute overflow-clip" style={inset}>
          <div
            className="absolute inset-y-0 border-x border-busy bg-busy/15"
            style={{ left: percent(span.first - from), width: percent(span.last - span.first) }}
          />
        </div>
      )}
      <p
        aria-live="polite"
        className={`pointer-events-none absolute right-0 bottom-full rounded bg-ink px-1.5 text-xs text-surface ${span ? "" : "hidden group-has-focus-visible/range:block"}`}
      >
        {span
          ? `${formatTime(span.first)} to ${formatTime(span.last + stepMs)}`
          : "Arrows move. Enter at each end looks back."}
      </p>
    </div>
  );
}
