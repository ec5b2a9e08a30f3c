import type { ReactNode } from "react";
import { useXAxisScale, useYAxisScale } from "recharts";

interface StackedBarsProps {
  /** Each has a value for each colour, from the bottom up. */
  data: readonly { at: number; values: (number | null)[] }[];
  colors: readonly string[];
  stepMs: number;
}

const SHARE_OF_STEP = 0.76;

/** Draws bars inside a chart, as one path for each colour. Recharts' own take several components for every bar. */
export function StackedBars({ data, colors, stepMs }: StackedBarsProps): ReactNode {
  const [xOf, yOf] = [useXAxisScale(), useYAxisScale()];
  const [first] = data;
  if (!xOf || !yOf || !first) return null;
  const stepPx = (xOf(first.at + stepMs) ?? 0) - (xOf(first.at) ?? 0);
  const width = Math.max(1, stepPx * SHARE_OF_STEP);
  const paths = colors.map(() => "");
  for (const { at, values } of data) {
    const left = (xOf(at) ?? 0) - width / 2;
    let below = 0;
    values.forEach((value, index) => {
      if (!value) return;
      paths[index] += `M${left},${yOf(below)}h${width}V${yOf(below + value)}h${-width}z`;
      below += value;
    });
  }
  return (
    <g aria-hidden data-bars pointerEvents="none">
      {paths.map((path, index) => (
        <path key={index} d={path} fill={colors[index]} />
      ))}
    </g>
  );
}
