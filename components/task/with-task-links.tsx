import type { ReactNode } from "react";
import { useNames } from "../api/use-catalogue";
import { TaskLink } from "../ui";
import { splitAtTasks } from "./split-at-tasks";

/** A sentence of the server's, with a link on each task that it names. */
export function WithTaskLinks({ text }: { text: string }): ReactNode {
  return splitAtTasks(text, useNames("/tasks")).map((part, index) =>
    index % 2 === 1 ? <TaskLink key={index} name={part} /> : part,
  );
}
