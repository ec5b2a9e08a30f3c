import type { ReactNode } from "react";

export function ProgressBar({ label, percent }: { label: string; percent: number }): ReactNode {
  const value = Math.round(Math.min(100, Math.max(0, percent)));
  return (
    <div
      role="progressbar"
      aria-label={label}
      aria-valuenow={value}
      className="h-1.5 w-full overflow-clip rounded-full bg-line"
    >
      <div className="h-full bg-busy transition-[width]" style={{ width: `${value}%` }} />
    </div>
  );
}
