/** One line of `signalbox check`. Only a `problem` fails it. */
export interface Remark {
  level: "ok" | "warning" | "problem";
  area: "config" | "database" | "privileges" | "rules" | "tasks" | "schedules" | "connections" | "alerts";
  message: string;
}

/** The remarks of one area, or its all-clear if there is none. */
export function remarksOn(
  area: Remark["area"],
  { problems = [], warnings = [], ok }: { problems?: string[]; warnings?: string[]; ok?: string },
): Remark[] {
  const as = (level: Remark["level"], messages: string[]): Remark[] =>
    messages.map((message) => ({ level, area, message }));
  return [
    ...as("ok", ok && !problems.length ? [ok] : []),
    ...as("problem", problems),
    ...as("warning", warnings),
  ];
}
