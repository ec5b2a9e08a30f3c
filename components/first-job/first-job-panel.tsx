"use client";

import { API_PREFIX } from "@/lib/model/api/url";
import { Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { url } from "../api/url";
import { useTasks } from "../api/use-catalogue";
import { EnqueueDialog } from "../triggers/enqueue-dialog";
import { Code, CopyButton, DialogButton, Panel, Select } from "../ui";
import { examplesFor } from "./examples";

const TITLE = "Enqueue your first job";

export function FirstJobPanel(): ReactNode {
  const declared = useTasks().data?.items;
  const [chosen, choose] = useState<string>();
  if (!declared) return null;
  // The list also has tasks that the config has since dropped.
  const running = declared.filter(({ nodes }) => nodes > 0);
  const tasks = running.length > 0 ? running : declared;
  const task = tasks.find(({ name }) => name === chosen) ?? tasks[0];
  if (!task) {
    return (
      <Panel title={TITLE}>
        <p className="text-muted">
          There is no task yet. Add one to <Code>signalbox.config.ts</Code>, or have{" "}
          <Code>npx signalbox init</Code> write that file, and start a node.
        </p>
      </Panel>
    );
  }

  const actions = (
    <>
      {tasks.length > 1 && (
        <Select
          aria-label="Task of the examples"
          className="max-w-56"
          value={task.name}
          onChange={(event) => choose(event.target.value)}
          options={tasks.map(({ name }) => name)}
        />
      )}
      <DialogButton variant="primary" icon={Plus} dialog={<EnqueueDialog task={task.name} />}>
        Enqueue a job
      </DialogButton>
    </>
  );
  return (
    <Panel title={TITLE} note="Put in the payload that your task takes" actions={actions}>
      <div className="grid gap-3 lg:grid-cols-2">
        {examplesFor(task, location.origin + url(`${API_PREFIX}/jobs`)).map(({ title, what, code }) => (
          <figure key={what} className="flex min-w-0 flex-col gap-1">
            <figcaption className="flex items-center justify-between text-xs text-muted">
              {title}
              <CopyButton what={what} text={() => code} />
            </figcaption>
            <pre
              translate="no"
              className="grow rounded bg-sunken px-3 py-2 font-mono text-xs wrap-anywhere whitespace-pre-wrap"
            >
              {code}
            </pre>
          </figure>
        ))}
      </div>
    </Panel>
  );
}
