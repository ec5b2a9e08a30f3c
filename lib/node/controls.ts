import type { Override } from "../config/overrides";
import { entriesOf, settingsOf, type Entry, type Settings } from "../config/settings";
import type { ConfigData } from "../model/config";
import type { NodeState } from "../model/states";

type Serves = (queue: string) => boolean;

/** The settings that a node works by: its own config, under what operators have changed. */
export class Controls {
  settings: Settings;
  stopping = false;
  private readonly entries: Entry[];
  private readonly nodeName: string;
  private readonly serves: Serves;

  constructor(config: ConfigData, nodeName: string, overrides: Override[], serves: Serves = () => true) {
    this.serves = serves;
    this.entries = entriesOf(config);
    this.nodeName = nodeName;
    this.settings = settingsOf(this.entries, overrides);
  }

  get runState(): Extract<NodeState, "running" | "paused" | "draining" | "stopping"> {
    return this.stopping ? "stopping" : (this.settings.nodes.get(this.nodeName)?.runState ?? "running");
  }

  get restartAt(): string | undefined {
    return this.settings.nodes.get(this.nodeName)?.restartAt;
  }

  /** Whether this node may start such jobs. */
  allows({ queue, task }: { queue: string; task: string }): boolean {
    const { queues, tasks } = this.settings;
    return (
      this.runState === "running" &&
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
