import {
  BookOpen,
  Layers,
  Monitor,
  Moon,
  Plus,
  Search,
  Server,
  SquareFunction,
  Sun,
  Upload,
  Zap,
  type LucideIcon,
} from "lucide-react";
import { useRouter } from "next/navigation";
import { useIsAnalyst } from "../api/session-store";
import { taskUrl, url } from "../api/url";
import { useNames } from "../api/use-catalogue";
import { useFindingCommands } from "../findings/use-finding-commands";
import { ImportDialog } from "../subscriptions/import-dialog";
import { EnqueueDialog } from "../triggers/enqueue-dialog";
import { setTheme } from "./theme";
import { opens, useActionCommands, type PaletteCommand } from "./use-action-commands";
import { useJobCommands } from "./use-job-commands";
import { useViews } from "./use-views";

export interface CommandGroup {
  heading: string;
  commands: PaletteCommand[];
}

const MOST_PER_GROUP = 12;
/** The views whose rows are too many to list here. */
const SEARCHED = ["History", "Triggers", "Subscriptions", "Deliveries"];
const THEMES = [
  { label: "Light theme", icon: Sun, run: () => setTheme("light") },
  { label: "Dark theme", icon: Moon, run: () => setTheme("dark") },
  { label: "System theme", icon: Monitor, run: () => setTheme("system") },
];

/** What the palette offers for `search`: the commands that hold each of its words. */
export function useCommands(search: string): CommandGroup[] {
  const router = useRouter();
  const go = (label: string, icon: LucideIcon, href: string): PaletteCommand => ({
    label,
    icon,
    run: () => router.push(href),
  });
  const words = search.toLowerCase().split(/\s+/);
  const matching = (commands: PaletteCommand[], most = MOST_PER_GROUP): PaletteCommand[] =>
    commands.filter(({ label }) => words.every((word) => label.toLowerCase().includes(word))).slice(0, most);
  const actions = useActionCommands();
  const findings = useFindingCommands();
  const names = [
    ...useNames("/tasks").map((task) => go(`Task ${task}`, SquareFunction, taskUrl(task))),
    ...useNames("/queues").map((q) => go(`Queue ${q}`, Layers, url("/queues", { query: { q } }))),
    ...useNames("/rules").map((q) => go(`Rule ${q}`, Zap, url("/rules", { query: { q } }))),
    ...useNames("/nodes").map((node) => go(`Node ${node}`, Server, url("/workers", { query: { node } }))),
  ];
  const shown = useViews();
  const analyst = useIsAnalyst();
  const unlessAnalyst = (commands: PaletteCommand[]): PaletteCommand[] => (analyst ? [] : commands);
  const views = [
    ...shown.map(({ name, icon, path }) => go(name, icon, url(path))),
    ...unlessAnalyst([go("Runbook", BookOpen, url("/runbook"))]),
  ];
  const searches = SEARCHED.filter((view) => shown.some(({ name }) => name === view)).map((view) =>
    go(`Search ${view} for “${search}”`, Search, url(`/${view.toLowerCase()}`, { query: { q: search } })),
  );
  const job = useJobCommands(search);

  return [
    { heading: "Job", commands: unlessAnalyst(job) },
    { heading: "Open findings", commands: matching(findings) },
    { heading: "Views", commands: matching(views, views.length) },
    {
      heading: "Actions",
      commands: matching([
        ...unlessAnalyst([opens("Enqueue a job", Plus, <EnqueueDialog />)]),
        go("New subscription", Plus, url("/subscriptions", { query: { edit: "new" } })),
        ...(search
          ? [opens("Import subscriptions", Upload, <ImportDialog />), ...unlessAnalyst(actions)]
          : []),
      ]),
    },
    { heading: "Names", commands: search ? matching(names) : [] },
    { heading: "Theme", commands: matching(THEMES) },
    { heading: "Search", commands: search ? searches : [] },
  ].filter(({ commands }) => commands.length > 0);
}
