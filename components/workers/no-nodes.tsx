import { Server } from "lucide-react";
import type { ReactNode } from "react";
import { Code, Empty } from "../ui";

export function NoNodes(): ReactNode {
  return (
    <Empty icon={Server} title="No workers">
      Start a node with <Code>signalbox worker</Code>, in the folder of your config.
    </Empty>
  );
}
