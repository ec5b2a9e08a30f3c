import type { ReactNode } from "react";
import { formatDuration, parseDuration } from "../../lib/model/duration";
import { Segments } from "../ui";

interface RangeTabsProps<Range extends string> {
  /** Durations, such as "15m". */
  ranges: readonly Range[];
  value: string;
  onChange: (range: Range) => void;
}

export function RangeTabs<Range extends string>({ ranges, ...choice }: RangeTabsProps<Range>): ReactNode {
  const options = ranges.map((value) => ({ value, label: formatDuration(parseDuration(value) ?? 0) }));
  return <Segments label="Time range" options={options} {...choice} />;
}
