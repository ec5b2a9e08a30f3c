import { table } from "../../../cli/toolkit/print";
import type { DryRun } from "../model/for-each";
import { dryRunWarnings, tellDryRun } from "../model/receipts";

export function dryRunLines(found: DryRun): string[] {
  const { rows, badRows, good, bad } = found;
  const sends = rows.map(({ number, recipient, params }) => [
    String(number),
    recipient ?? "-",
    JSON.stringify(params),
  ]);
  const faults = badRows.map(({ number, values, error }) => [String(number), JSON.stringify(values), error]);
  return [
    ...(rows.length > 0 ? [...table([["ROW", "TO", "PARAMS"], ...sends]), ""] : []),
    ...(faults.length > 0 ? [...table([["BAD ROW", "VALUES", "ERROR"], ...faults]), ""] : []),
    ...(rows.length < good || badRows.length < bad
      ? ["Only the first are shown. Raise --limit for more."]
      : []),
    ...dryRunWarnings(found),
    tellDryRun(found),
  ];
}
