"use client";

import type { ReactNode } from "react";
import { useIsAnalyst } from "../api/session-store";
import { Checkbox, Dialog, Kbd, useStore } from "../ui";
import { setSingleKeys, singleKeys } from "./single-keys";
import { useViews } from "./use-views";

const SHORTCUTS: [string, string[]][] = [
  ["Filter this view", ["/"]],
  ["This help", ["?"]],
];

const WORDS = [
  ["Finding", "A diagnosed problem, with its evidence and remedies."],
  ["Job", "One request to run a task. Each try is an attempt."],
  ["Trigger", "A job that is waiting to run."],
  ["Transaction", "An attempt that is running now."],
  ["Rule", "Runs a task when a row of a table changes."],
  ["Node", "A process that supervises pools of workers."],
  ["Burst worker", "An extra worker for a task that is shut out of a full pool."],
  ["Prefetched", "Handed to a worker, behind the job that it is running."],
  ["Semaphore", "A place for one write that runs sync rules."],
  ["Delivery", "One occurrence of a subscription."],
];

const ANALYST_WORDS = [
  ["Report", "A query, or a task, whose result can be subscribed to."],
  ["Subscription", "Sends a report to its recipients on a schedule."],
  ["Delivery", "One occurrence of a subscription."],
];

export function HelpDialog(): ReactNode {
  const analyst = useIsAnalyst();
  const shortcuts: typeof SHORTCUTS = [
    [analyst ? "Any view or action" : "Any view, job or action", ["Ctrl or ⌘", "K"]],
    ...SHORTCUTS,
    ...useViews().map(({ name, key }): [string, string[]] => [name, ["g", key]]),
  ];
  return (
    <Dialog title="Keyboard shortcuts and words" wide>
      <div className="grid gap-x-10 gap-y-4 md:grid-cols-2">
        <dl className="flex flex-col gap-1.5">
          {shortcuts.map(([what, keys]) => (
            <div key={what} className="flex justify-between">
              <dt>{what}</dt>
              <dd className="flex gap-1">
                {keys.map((key, index) => (
                  <Kbd key={index}>{key}</Kbd>
                ))}
              </dd>
            </div>
          ))}
        </dl>
        <dl className="flex flex-col gap-1.5">
          {(analyst ? ANALYST_WORDS : WORDS).map(([word, meaning]) => (
            <div key={word}>
              <dt className="font-medium">{word}</dt>
              <dd className="text-muted">{meaning}</dd>
            </div>
          ))}
        </dl>
      </div>
      <Checkbox
        label="Use shortcuts without Ctrl or ⌘"
        checked={useStore(singleKeys)}
        onChange={(event) => setSingleKeys(event.target.checked)}
      />
    </Dialog>
  );
}
