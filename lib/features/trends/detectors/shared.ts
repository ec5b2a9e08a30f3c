import { consoleUrl } from "../../../model/api/url";
import type { Offer } from "../../findings";

export const taskHref = (name: string): string => consoleUrl("/tasks/:name", { params: { name } });

/** "14:02 UTC", with the day if that is not today. */
export function clockTime(at: number, now: number): string {
  const [time, today] = [new Date(at).toISOString(), new Date(now).toISOString().slice(0, 10)];
  return `${time.startsWith(today) ? "" : `${time.slice(0, 10)} `}${time.slice(11, 16)} UTC`;
}

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

/** "6", "0.4" or "3.5". */
export const figure = (value: number): string =>
  value.toLocaleString("en-US", value < 10 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 });

export function pauseTask(task: string): Offer {
  return {
    id: "pause-task",
    label: "Pause the task",
    preview: `Jobs of ${task} wait until you resume it. None is lost.`,
    steps: [{ do: "change", kind: "task", name: task, patch: { paused: true } }],
  };
}
