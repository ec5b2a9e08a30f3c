import { useNames } from "../api/use-catalogue";

const HUES = 12;

/** A task's colour. It goes by the task's place in the catalogue, so that the first twelve all differ. */
export function useTaskColor(): (task: string) => string {
  const tasks = useNames("/tasks");
  return (task) => `var(--color-task-${(tasks.includes(task) ? tasks.indexOf(task) : task.length) % HUES})`;
}
