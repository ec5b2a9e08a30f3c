import { isRelative } from "@/lib/features/reports/model/relative";
import type { ReactNode } from "react";

function tellValue(value: unknown): string {
  if (isRelative(value)) return value.$relative;
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** `customer: 7, name: Acme`, on one line. */
export function tellValues(values: object): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}: ${tellValue(value)}`)
    .join(", ");
}

export function ValuesLine({ values }: { values: object }): ReactNode {
  const text = tellValues(values);
  return (
    <div title={text} className="text-xs wrap-anywhere text-muted max-md:line-clamp-3 md:truncate">
      {text}
    </div>
  );
}
