import clsx from "clsx";
import { useId, type KeyboardEvent, type ReactNode } from "react";
import { formatShare } from "../../look-back/format";
import { nameOf, placeOf, shownFlames, type Flame } from "./flames";

const ROW_PX = 24;
/** A narrower frame would be under a pixel wide. It is drawn once a zoom has widened it. */
const LEAST_SHARE = 0.002;

interface FlameGraphProps {
  root: Flame;
  zoom: Flame;
  chosen: Flame;
  /** All of the profile's, idle ones too. */
  samples: number;
  onChoose: (flame: Flame) => void;
  onZoom: (flame: Flame) => void;
}

function fillOf({ user, node }: Flame): string {
  if (!user) return "var(--color-line)";
  const hue = [0, 1, 2, 5][Number(node.callFrame.scriptId) % 4];
  return `color-mix(in srgb, var(--color-task-${hue}) 30%, var(--color-surface))`;
}

/** Callers are above what they call, and a frame is as wide as its time. The user's own code is in colour. */
export function FlameGraph({ root, zoom, chosen, samples, onChoose, onZoom }: FlameGraphProps): ReactNode {
  const id = useId();
  const shown = shownFlames(zoom, LEAST_SHARE);
  const idOf = (flame: Flame): string => `${id}-${flame.node.id}`;

  function onKeyDown(event: KeyboardEvent): void {
    const row = shown.filter(({ depth }) => depth === chosen.depth);
    const moves: Record<string, Flame | undefined> = {
      ArrowUp: chosen.parent,
      ArrowDown: shown.find(({ parent }) => parent === chosen),
      ArrowLeft: row[row.indexOf(chosen) - 1],
      ArrowRight: row[row.indexOf(chosen) + 1],
      Home: root,
    };
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    if (event.key === "Enter" || event.key === " ") onZoom(chosen);
    else if (event.key === "Escape") onZoom(root);
    else if (!(event.key in moves)) return;
    event.preventDefault();
    const next = moves[event.key];
    if (!next) return;
    onChoose(next);
    document.getElementById(idOf(next))?.scrollIntoView({ block: "nearest" });
  }

  return (
    <div
      role="tree"
      tabIndex={0}
      translate="no"
      aria-label="Flame graph"
      aria-activedescendant={shown.includes(chosen) ? idOf(chosen) : undefined}
      onKeyDown={onKeyDown}
      className="max-h-96 overflow-x-clip overflow-y-auto p-3 -outline-offset-2 select-none"
    >
      <div
        className="relative"
        style={{ height: (Math.max(...shown.map(({ depth }) => depth)) + 1) * ROW_PX }}
      >
        {shown.map((flame) => {
          const isCaller = flame.depth < zoom.depth;
          const [left, width] = isCaller
            ? [0, 1]
            : [(flame.start - zoom.start) / zoom.total, flame.total / zoom.total];
          const label = [nameOf(flame), placeOf(flame), formatShare(flame.total / samples)]
            .filter(Boolean)
            .join(", ");
          return (
            <div
              key={flame.node.id}
              id={idOf(flame)}
              role="treeitem"
              aria-level={flame.depth + 1}
              aria-selected={flame === chosen}
              aria-label={label}
              title={label}
              onClick={() => (flame === chosen || isCaller ? onZoom(flame) : onChoose(flame))}
              className={clsx(
                "absolute cursor-pointer truncate rounded-sm border-r border-b border-surface indent-1.5 font-mono text-xs leading-6 text-clip hover:brightness-95",
                flame === chosen && "outline-2 -outline-offset-2 outline-ink",
                isCaller && "italic",
              )}
              style={{
                top: flame.depth * ROW_PX,
                height: ROW_PX,
                left: `${left * 100}%`,
                width: `${width * 100}%`,
                background: fillOf(flame),
              }}
            >
              {width > 0.02 && (
                <>
                  <span className={flame.user ? "font-semibold" : undefined}>{nameOf(flame)}</span>{" "}
                  {placeOf(flame)}
                </>
              )}
            </div>
          );
        })}
      </div>
    </div>
  );
}
