import { TaskView } from "@/components/task/task-view";
import type { Metadata } from "next";

export async function generateMetadata({ params }: { params: Promise<{ name: string }> }): Promise<Metadata> {
  // Next has decoded it, all but the `$` that shields a name of dots.
  return { title: `Task ${(await params).name.replace(/^\$(?=\.\.?$)/, "")}` };
}

export default TaskView;
