"use client";

import { Command } from "cmdk";
import { Search } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { useState, type ReactNode } from "react";
import { useIsAnalyst } from "../api/session-store";
import { closeDialog, Modal } from "../ui";
import { useCommands } from "./use-commands";

export function usePaletteLabel(): string {
  return useIsAnalyst() ? "Go to a view or action" : "Go to a view, job or action";
}

export function Palette(): ReactNode {
  const label = usePaletteLabel();
  const placeholder = useIsAnalyst()
    ? "A view, an action or text to search for"
    : "A view, a job's id, a name or an action";
  const [search, setSearch] = useState("");
  const groups = useCommands(search.trim());
  // Names load after the palette opens. A better match that arrives late must take the selection.
  const best = groups[0] ? `${groups[0].heading} ${groups[0].commands[0]?.label}` : "";
  const [choice, setChoice] = useState({ best, value: best });
  return (
    <Modal>
      <Radix.Title className="sr-only">{label}</Radix.Title>
      <Command
        label={label}
        shouldFilter={false}
        loop
        value={choice.best === best ? choice.value : best}
        onValueChange={(value) => setChoice({ best, value })}
      >
        <div className="flex items-center gap-2 border-b px-3">
          <Search aria-hidden className="size-4 text-muted" />
          <Command.Input
            value={search}
            onValueChange={setSearch}
            maxLength={500}
            placeholder={placeholder}
            className="h-11 grow text-base outline-none"
          />
        </div>
        <Command.List className="max-h-96 scroll-py-8 overflow-y-auto p-1.5">
          {groups.map(({ heading, commands }) => (
            <Command.Group
              key={heading}
              heading={heading}
              className="**:[[cmdk-group-heading]]:px-2 **:[[cmdk-group-heading]]:py-1 **:[[cmdk-group-heading]]:text-xs **:[[cmdk-group-heading]]:text-muted"
            >
              {commands.map(({ label, icon: Icon, run }) => (
                <Command.Item
                  key={label}
                  value={`${heading} ${label}`}
                  onSelect={() => {
                    closeDialog();
                    run();
                  }}
                  className="flex h-8 cursor-pointer items-center gap-2 rounded-md px-2 data-[selected=true]:bg-busy-soft"
                >
                  <Icon aria-hidden className="size-4 shrink-0 text-muted" />
                  <span className="truncate">{label}</span>
                </Command.Item>
              ))}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
    </Modal>
  );
}
