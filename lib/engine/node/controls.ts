import type { Override } from "../../config/overrides";
import { entriesOf, settingsOf, type Entry, type Settings } from "../../config/settings";
import type { ConfigData } from "../../model/config/config";
import type { NodeState } from "../../model/states";
import { FOREGROUND } from "../../model/sync";

type Serves = (queue: string) => boolean;

/** The settings that a node works by: its own config, under what operators have changed. */
export class Controls {
  settings: Settings;
  stopping = false;
  /** What a hold keeps the node from starting. It starts nothing until it has found out. */
  hold: "unknown" | "none" | "all-but-foreground" | "all" = "unknown";
  environment: string | undefined;
  private readonly entries: Entry[];

  constructor(
    config: ConfigData,
    private readonly nodeName: string,
    overrides: Override[],
    private readonly serves: Serves = () => true,
  ) {
    this.entries = entriesOf(config);
    this.settings = settingsOf(this.entries, overrides);
  }

  get runState(): Extract<NodeState, "running" | "paused" | "draining" | "stopping"> {
    if (this.stopping) return "stopping";
    const asked = this.settings.nodes.get(this.nodeName)?.runState ?? "running";
    return asked === "running" && this.hold === "all" ? "paused" : asked;
  }

  get restartAt(): string | undefined {
    return this.settings.nodes.get(this.nodeName)?.restartAt;
  }

  /** Whether this node may start such jobs. */
  allows({ queue, task }: { queue: string; task: string }): boolean {
    const { queues, tasks } = this.settings;
    return (
      this.runState === "running" &&
      (this.hold === "none" ||
        (this.hold === "all-but-foreground" && tasks.get(task)?.queue === FOREGROUND)) &&
      this.serves(queue) &&
      queues.get(queue)?.paused === false &&
      tasks.get(task)?.paused === false
    );
  }

  /** Returns whether anything has changed. */
  update(overrides: Override[]): boolean {
    if (JSON.stringify(overrides) === JSON.stringify(this.settings.overrides)) return false;
    this.settings = settingsOf(this.entries, overrides);
    return true;
  }
}
