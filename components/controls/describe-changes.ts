import { formatControl, type ControlValue } from "@/lib/model/config/controls";

type Values = Partial<Record<string, ControlValue>>;

/** "Queue mail: jobs at once 5 (was 2)". A setting with no label goes by its name. */
export function describeChanges(
  subject: string,
  before: Values,
  after: Values,
  labels: Partial<Record<string, string>> = {},
): string {
  const parts = Object.entries(after).flatMap(([setting, value]) => {
    if (value === undefined) return [];
    const [was, now] = [before[setting] ?? null, value].map((each) => formatControl(each, setting));
    return `${labels[setting] ?? setting} ${now} (${was === now ? "as before" : `was ${was}`})`;
  });
  return `${subject}: ${parts.join(", ")}`;
}
