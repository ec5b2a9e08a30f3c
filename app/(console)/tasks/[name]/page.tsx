import { TaskView } from "@/components/task/task-view";
import { decodeSegment } from "@/lib/model/api/url";
import type { Metadata } from "next";

export async function generateMetadata({ params }: { params: Promise<{ name: string }> }): Promise<Metadata> {
  // Next has encoded the `$` that shields a name of dots.
  return { title: `Task ${decodeSegment((await params).name.replace(/^%24/, "$"))}` };
}

export default TaskView;
