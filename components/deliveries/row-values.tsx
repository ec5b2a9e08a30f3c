import type { ReactNode } from "react";

/** `customer: 7, name: Acme`, on one line. */
export function tellValues(values: object): string {
  const told = Object.entries(values).map(
    ([name, value]: [string, unknown]) =>
      `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return told.join(", ");
}

export function ValuesLine({ values }: { values: object }): ReactNode {
  const text = tellValues(values);
  return (
    <div title={text} className="text-xs wrap-anywhere text-muted max-md:line-clamp-3 md:truncate">
      {text}
    </div>
  );
}
