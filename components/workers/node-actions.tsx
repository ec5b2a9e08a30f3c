"use client";

import { shownState, type NodeView } from "@/lib/features/nodes/model/nodes";
import { plural } from "@/lib/model/text/words";
import { Hourglass, Pause, Play, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useAction } from "../api/use-action";
import { Button, ConfirmDialog, DialogButton, Notice, sentenceCase } from "../ui";
import { useNodes } from "./use-nodes";

const COMMANDS = {
  pause: {
    icon: Pause,
    done: "Paused",
    effect: (jobs: string) => `It takes no new jobs until someone resumes it. Its ${jobs} will finish.`,
  },
  drain: {
    icon: Hourglass,
    done: "Draining",
    effect: (jobs: string) =>
      `It takes no new jobs, finishes its ${jobs}, and then shows as drained: safe to stop.`,
  },
  restart: {
    icon: RotateCw,
    done: "Restarting the workers of",
    effect: (jobs: string) =>
      `Every worker process is replaced. Of its ${jobs}, any that is cut short starts again with no attempt spent, so kill a stuck job instead.`,
  },
};
export type NodeCommand = keyof typeof COMMANDS;

function commandNode(name: string, command: NodeCommand | "resume"): Promise<NodeView> {
  return api.post(`/nodes/:name/${command}`, { params: { name } });
}

/** Gives the receipt, which goes by the node as it then stands: a pause may not have been all that stopped it. */
export async function resumeNode(name: string): Promise<string> {
  const { held, state } = await commandNode(name, "resume");
  if (held)
    return `Node ${name} is no longer paused, but is still held. It starts no job until the engine is released.`;
  if (state === "lost") return `Node ${name} is lost. It will take jobs when it starts again.`;
  return state === "running" ? `Resumed node ${name}` : `Told node ${name} to resume. It is still ${state}.`;
}

export function NodeDialog({ name, command }: { name: string; command: NodeCommand }): ReactNode {
  const nodes = useNodes().data?.items;
  const running = nodes
    ?.filter((node) => node.name === name)
    .flatMap((node) => node.workers)
    .reduce((sum, worker) => sum + worker.running, 0);
  const alone = nodes?.every((node) => node.name === name || node.state !== "running");
  return (
    <ConfirmDialog
      title={`${sentenceCase(command)} node ${name}?`}
      confirmLabel={`${sentenceCase(command)} node`}
      destructive={command === "restart"}
      onConfirm={() => commandNode(name, command)}
      success={`${COMMANDS[command].done} node ${name}`}
    >
      <p>
        {COMMANDS[command].effect(running === undefined ? "running jobs" : plural(running, "running job"))}
      </p>
      {alone && command !== "restart" && (
        <Notice tone="warn">No other node is taking jobs, so none will start anywhere.</Notice>
      )}
    </ConfirmDialog>
  );
}

export function ResumeNodeButton({ name }: { name: string }): ReactNode {
  const resume = useAction(() => resumeNode(name), { success: (receipt) => receipt });
  return (
    <Button size="sm" icon={Play} busy={resume.busy} onClick={() => resume.run()}>
      Resume
    </Button>
  );
}

export function canPause(node: NodeView): boolean {
  return ["running", "held"].includes(shownState(node));
}

export function NodeActions({ node }: { node: NodeView }): ReactNode {
  const { name, state } = node;
  if (state === "lost" || state === "stopping") return null;
  const button = (command: NodeCommand): ReactNode => (
    <DialogButton
      size="sm"
      icon={COMMANDS[command].icon}
      dialog={<NodeDialog name={name} command={command} />}
    >
      {sentenceCase(command)}
    </DialogButton>
  );
  return (
    <>
      {canPause(node) ? button("pause") : <ResumeNodeButton name={name} />}
      {(state === "running" || state === "paused") && button("drain")}
      {button("restart")}
    </>
  );
}
